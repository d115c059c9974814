from paretolab.io.figures import shortened


def test_a_long_name_keeps_its_start_and_end():
    name = "abcdefghijklmnopqrstuvwxyz"
    assert shortened(name, [name], 26) == name
    assert shortened(name, [name, "other"], 8) == "abc…wxyz"


def test_names_that_would_read_alike_stay_whole():
    names = ["abc-first-wxyz", "abc-other-wxyz"]
    labels = [shortened(name, names, 8) for name in names]
    assert [label.replace("\n", "") for label in labels] == names
    assert max(len(line) for label in labels for line in label.splitlines()) <= 8
