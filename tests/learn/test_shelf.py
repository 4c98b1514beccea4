import numpy as np

from gq_dist.learn.shelf import LateShelf, MemoryShelf


def test_a_late_shelf_moves_what_is_left_in_the_order_of_writing(monkeypatch):
    clock, lasting = [0.0], MemoryShelf()
    monkeypatch.setattr("gq_dist.learn.shelf.time.monotonic", lambda: clock[0])
    shelf = LateShelf(lasting, 3)
    for step, name in enumerate(["state", "mappings-0", "mappings-1", "state"]):
        shelf.put(name, {"values": np.arange(step)}, {"step": step})
    shelf.drop("mappings-0")
    assert shelf.has("state") and not lasting.bundles
    clock[0] = 3
    shelf.put("mappings-2", {}, {})
    assert list(lasting.bundles) == ["mappings-1", "state", "mappings-2"]
    assert shelf.get("state")[1] == lasting.get("state")[1] == {"step": 3}
    shelf.drop("mappings")
    shelf.put("final", {}, {})
    assert list(lasting.bundles) == ["state", "final"]
