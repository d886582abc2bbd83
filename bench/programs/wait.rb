# frozen_string_literal: true

require "polybolt"

# This bolt simulates a call to a slow service.
class Wait < Polybolt::Bolt
  def process(tup)
    sleep 0.05
    emit(tup.values)
  end
end

Wait.new.run
