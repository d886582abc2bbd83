# frozen_string_literal: true

require "minitest/autorun"
require "tmpdir"
require "tsort"

# Finds the files of a folder that depend on each other, by `require_relative` or by using a constant.
class ImportGraph
  def initialize(folder)
    @homes = {}
    @constants = []
    @edges = Dir.glob("#{folder}/**/*.rb").to_h { |file| [file, []] }
    @edges.each_key { |file| visit(RubyVM::AbstractSyntaxTree.parse_file(file), file, []) }
    @constants.each { |file, scope, path| @edges[file] << home_of(scope, path) }
  end

  def circles
    groups = TSort.strongly_connected_components(@edges.method(:each_key),
                                                 ->(file, &block) { @edges[file].compact.each(&block) })
    groups.select { |files| files.size > 1 }.map { |files| files.map { |file| File.basename(file) }.sort }
  end

  private

  def visit(node, file, scope)
    return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

    first, *rest = node.children
    case node.type
    when :CLASS, :MODULE then return rest.each { |child| visit(child, file, scope + path_of(first)) }
    when :DEFN, :DEFS then @homes[scope] = file
    when :CDECL then @homes[scope + [first]] = file
    when :CONST, :COLON2 then return @constants << [file, scope, path_of(node)]
    when :FCALL then @edges[file] << required_file(rest.first, file) if first == :require_relative
    end
    node.children.each { |child| visit(child, file, scope) }
  end

  def required_file(arguments, file) = File.expand_path("#{arguments.children[0].children[0]}.rb", File.dirname(file))
  def path_of(node) = node&.type == :COLON2 ? path_of(node.children[0]) + [node.children[1]] : [*node&.children]

  # The innermost scope that has the constant wins, as in Ruby.
  def home_of(scope, path) = scope.size.downto(0).filter_map { |depth| @homes[scope.first(depth) + path] }.first
end

class ImportsTest < Minitest::Test
  def test_no_files_of_the_adapter_depend_on_each_other
    assert_empty ImportGraph.new(File.expand_path("../lib", __dir__)).circles
  end

  def test_a_circle_of_a_require_and_a_constant_is_found
    Dir.mktmpdir do |folder|
      File.write("#{folder}/a.rb", "require_relative 'b'; module M; class A; def a = 1; end; end")
      File.write("#{folder}/b.rb", "module M; class B; def b = A.new; end; end")

      assert_equal [%w[a.rb b.rb]], ImportGraph.new(folder).circles
    end
  end
end
