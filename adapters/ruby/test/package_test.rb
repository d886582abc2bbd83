# frozen_string_literal: true

require "open3"
require_relative "host"

class PackageTest < AdapterTest
  ROOT = File.expand_path("..", __dir__)
  ECHO = "def process(tup) = emit([tup[0], Polybolt::Bolt.instance_method(:emit).source_location[0]], stream: :pairs)"

  def gem!(*arguments)
    script = "Gem::GemRunner.new.run(ARGV)"
    output, status = Open3.capture2e(RbConfig.ruby, "-rrubygems/gem_runner", "-e", script, "--", *arguments,
                                     chdir: ROOT)

    assert_predicate status, :success?, output
  end

  def test_the_built_gem_works_once_installed
    file = File.join(@folder, "polybolt.gem")
    home = File.join(@folder, "gems")
    gem!("build", "polybolt.gemspec", "--output", file)
    gem!("install", "--local", "--no-document", "--install-dir", home, file)
    host = bolt(ECHO, "json", env: { "RUBYLIB" => nil, "GEM_HOME" => home, "GEM_PATH" => home })
    echoed, location = values(host.deliver(["é"]))

    assert_equal "é", echoed
    assert location.start_with?(File.realpath(home)), location
    assert system({ "RUBYLIB" => nil, "GEM_HOME" => home, "GEM_PATH" => home }, RbConfig.ruby, "-e",
                  "require 'polybolt/testing'; Polybolt::Testing::SpoutHarness.new(Polybolt::Spout.new).state")
    refute_empty Dir.glob("gems/polybolt-*/sig/*.rbs", base: home)
  end

  def test_under_a_gemfile_without_polybolt_or_msgpack_it_uses_json
    File.write(File.join(@folder, "Gemfile"), "")
    host = bolt(ECHO, "json", offer: %w[msgpack json],
                              command: [RbConfig.ruby, Gem.bin_path("bundler", "bundle"), "exec", RbConfig.ruby])

    assert_equal %w[json é], [host.reply.dig("polybolt", "codec"), values(host.deliver(["é"])).first]
  end

  def test_msgpack_on_the_load_path_is_used_with_or_without_rubygems
    paths = Gem::Specification.find_by_name("msgpack").full_require_paths.flat_map { |path| ["-I", path] }
    %w[--enable-gems --disable-gems].each do |option|
      host = bolt("def process(_) = emit([defined?(Gem) ? Gem.loaded_specs.key?('msgpack') : false])", "msgpack",
                  command: [RbConfig.ruby, option, *paths])

      assert_equal ["msgpack", [false]], [host.reply.dig("polybolt", "codec"), values(host.deliver([1]))]
    end
  end

  def test_without_rubygems_to_find_msgpack_it_uses_json
    host = bolt(ECHO, "json", offer: %w[msgpack json], command: [RbConfig.ruby, "--disable-gems"])

    assert_equal "json", host.reply.dig("polybolt", "codec")
  end

  def test_importing_leaves_the_choice_of_gem_versions_to_bundler
    script = "print defined?(JSON).inspect, defined?(MessagePack).inspect"

    assert_equal "nilnil", Open3.capture2(RbConfig.ruby, "-I", Host::LIB, "-rpolybolt", "-e", script).first
  end
end
