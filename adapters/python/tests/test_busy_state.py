import random

from polybolt._state_store import USER, StateStore


def test_a_state_that_changes_widely_saves_and_rolls_back_like_a_dict():
    chance = random.Random(1)
    store, saved, stored, model, kinds = StateStore(), {}, {}, {}, set()
    state = store.tables[USER]
    kept_get = state.get
    for _ in range(120):
        for _ in range(chance.choice([5, 1500, 1500])):
            key = chance.choice([str, int, lambda n: (n, "x")])(chance.randrange(150))
            assert kept_get(key) == state.get(key) == model.get(key)
            if chance.random() < 0.1:
                assert state.pop(key, None) == model.pop(key, None)
            else:
                state[key] = model[key] = [1] if chance.random() < 0.0005 else chance.random()
        if chance.random() < 0.25:
            store.restore([])
            model = dict(saved)
        else:
            for message in store.save():
                stored.update(zip(message["entries"][::2], message["entries"][1::2]))
            saved = dict(model)
        kinds.add(type(state))
        assert (dict(state.items()), len(state)) == (model, len(model))

    other = StateStore()
    other.restore([item for entry in stored.items() for item in entry])
    assert other.tables[USER] == saved
    assert len(kinds) == 2
