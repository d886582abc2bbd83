require "polybolt"

# Emits each word of a line.
class Split < Polybolt::Bolt
  def process(tup)
    tup["line"].split.each { |word| emit([word]) }
  end
end

Split.new.run
