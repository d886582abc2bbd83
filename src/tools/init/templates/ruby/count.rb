require "polybolt"

# Counts in `state`, which survives crashes, and emits the totals when the input has ended.
class Count < Polybolt::Bolt
  def process(tup)
    word = tup["word"]
    state[word] = state.fetch(word, 0) + 1
  end

  def finish
    state.each { |word, count| emit([word, count]) }
  end
end

Count.new.run
