# frozen_string_literal: true

require "open3"
require "pty"
require_relative "host"

class ProcessTest < AdapterTest
  NOISY = <<~RUBY
    print "early "
    require "polybolt"
    print "loading "
    Class.new(Polybolt::Bolt) do
      def process(tup)
        STDOUT.print "fragment "
        system("cat; echo grandchild")
        emit(tup.values)
      end
    end.new.run
  RUBY

  { "on import" => "x", "in run" => nil }.each do |moment, task|
    define_method("test_output leaves the pipe #{moment}") do
      host = launch(NOISY, "msgpack", env: { "POLYBOLT_TASK" => task })

      assert_equal ["é"], values(host.deliver(["é"]))
      assert_equal "early loading fragment grandchild\n", host.stderr
    end
  end

  def test_importing_without_a_host_leaves_stdout_alone
    assert_equal "hi\n", Open3.capture2(RbConfig.ruby, "-I", Host::LIB, "-rpolybolt", "-e", "puts :hi").first
  end

  def test_on_a_terminal_it_says_how_to_run
    PTY.spawn(RbConfig.ruby, "-I", Host::LIB, "-rpolybolt", "-e", "Polybolt::Bolt.new.run") do |output, _, pid|
      assert_includes output.gets, "polybolt run FILE"
      assert_equal 1, Process.wait2(pid).last.exitstatus
    end
  end

  def test_under_debug_the_prompt_is_on_the_lent_terminal
    # The multi-line editor would wait for the terminal to say where its cursor is.
    File.write(File.join(@folder, ".irbrc"), "IRB.conf[:USE_MULTILINE] = false")
    PTY.open do |screen, terminal|
      host = bolt("def process(tup) = (binding.irb; emit([[tup[0], ENV['POLYBOLT_TASK']]]))",
                  env: { "POLYBOLT_DEBUG" => "1", "HOME" => @folder, "TERM" => "dumb" },
                  descriptors: { 3 => terminal, 4 => terminal })
      host.post(host.tuples([6]))
      { "irb(" => "tup[0] * 7\n", "42" => "exit\n" }.each do |shown, typed|
        Timeout.timeout(Host::PATIENCE_SECONDS) { screen.gets(shown) }
        screen.write(typed)
      end

      assert_equal [[6, nil]], values(host.through("sync"))
    end
  end

  each_codec "input may arrive in pieces and end inside a frame", [*Host::CODECS, nil] do |codec|
    host = spout("def activate = emit([1])\ndef close = puts('closed')", codec)
    frame = host.encode({ command: "activate" })
    frame.b.each_char { |byte| host.write(byte) }

    assert_equal [1], values(host.through("sync"))
    host.write(frame.b[0..-3])

    assert_equal [0, "closed\n"], [host.finish.exitstatus, host.stderr]
  end

  def test_a_close_hook_that_raises_gives_a_failing_status
    host = bolt("def close = raise('stuck')")

    assert_equal 1, host.finish.exitstatus
    assert_match(/component.rb:3.*stuck/, host.stderr)
  end

  def test_a_broken_pipe_is_a_quiet_exit
    host = bolt("def process(_) = log(1)\ndef close = (log(2); puts 'closed')")
    host.stop_reading
    host.post(host.tuples([1]))

    assert_equal [0, "closed\n"], [host.status.exitstatus, host.stderr]
  end

  def test_sigterm_spares_a_batch_child_but_not_its_forks
    host = bolt("def process(_) = emit([Process.wait2(fork { Process.kill('TERM', $$); sleep }).last.termsig])")
    host.signal("TERM")

    assert_equal [15], values(host.deliver([1]))
  end

  def test_the_garbage_collector_is_left_as_the_script_had_it
    { "GC.enable" => false, "GC.disable" => true }.each do |choice, disabled|
      assert_equal [disabled], values(bolt("#{choice}\ndef process(_) = emit([GC.enable])").deliver([1]))
    end
  end

  def test_an_offer_with_nothing_in_common_gives_classic
    host = launch(NOISY, "json", offer: ["cbor"])

    assert_equal [["pid"], [1]], [host.reply.keys, values(host.deliver_classic("1", [1]))]
  end
end
