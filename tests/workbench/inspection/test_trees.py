import re

import pytest

from tests.workbench.inspection.trees import bush, chain, tree_with
from workbench import WorkbenchError, run
from workbench.cli import main
from workbench.inspection import save_tree, tree_figure
from workbench.inspection.tree_export import write_tree
from workbench.inspection.tree_shape import TreeShape
from workbench.plugins.learners import HoeffdingTree, Majority
from workbench.plugins.streams import SEA


def test_a_node_spans_the_leaves_below_it():
    shape = TreeShape(tree_with([-1, 0, 0, 1, 1, 1]), ("no", "yes"))
    assert [level.tolist() for level in shape.levels] == [[0], [1, 2], [3, 4, 5]]
    assert shape.left.tolist() == [0, 0, 3, 0, 1, 2]
    assert shape.width.tolist() == [4, 3, 1, 1, 1, 1]
    assert shape.below.tolist() == [5, 3, 0, 0, 0, 0]
    assert shape.path(4) == ["x ≤ 1.123456", "x > 4.123456"]
    assert (shape.branch(4), shape.title(1), shape.title(3)) == ("> 4.123", "x", "yes")


def test_the_figure_has_every_feature_and_branch_of_a_small_tree():
    model = run(SEA(), HoeffdingTree(), instances=15_000).model()
    tree, texts = model.view().tree, [text.get_text() for text in tree_figure(model).axes[0].texts]
    assert len(tree.parent) > 3 and len(texts) == 2 * len(tree.parent) - 1
    assert sorted(text for text in texts if text.startswith("attrib")) == sorted(filter(None, tree.test))
    folded = [text.get_text() for text in tree_figure(model, leaves=2).axes[0].texts]
    hidden = sum(int(found[1]) for text in folded if (found := re.search(r"(\d+) more nodes", text)))
    assert hidden == len(tree.parent) - 3


@pytest.mark.parametrize("tree", [chain(2000), bush(50_001)], ids=["deep", "large"])
def test_huge_trees_are_folded_in_a_figure_and_whole_in_dot(tree, tmp_path):
    write_tree(tree, ("no", "yes"), tmp_path / "tree.svg")
    write_tree(tree, ("no", "yes"), tmp_path / "tree.dot")
    assert "more nodes" in (tmp_path / "tree.svg").read_text(encoding="utf-8")
    assert (tmp_path / "tree.dot").read_text(encoding="utf-8").count("->") == len(tree.parent) - 1


def test_names_stay_text(tmp_path):
    tree = tree_with([-1, 0, 0], feature=r'$\x^$ "a"')
    write_tree(tree, ("<b>", "$"), tmp_path / "tree.png")
    write_tree(tree, ("<b>", "$"), tmp_path / "tree.dot")
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert r'0 [label="$\\x^$ \"a\""]' in (tmp_path / "tree.dot").read_text(encoding="utf-8")


def test_what_cannot_be_drawn_is_refused(tmp_path):
    result = run(SEA(), [Majority(), HoeffdingTree()], instances=100)
    for model, name, member, why in [
        (0, "t.pdf", 0, "no tree"),
        (1, "t.jpg", 0, ".dot"),
        (1, "t.pdf", 1, "member"),
    ]:
        with pytest.raises(WorkbenchError, match=why):
            save_tree(result.model(model), tmp_path / name, member)
    assert not list(tmp_path.iterdir())


def test_the_command_line_draws_the_first_tree(tmp_path, capsys):
    command = ["run", "--stream", "SEA", "--instances", "9000", "--learner", "NaiveBayes"]
    assert main([*command, "--learner", "HoeffdingTree", "--tree", str(tmp_path / "t.dot")]) == 0
    assert "attrib" in (tmp_path / "t.dot").read_text(encoding="utf-8")
    assert main([*command[:-1], "Majority", "--tree", str(tmp_path / "none.pdf")]) == 1
    assert "no learner has a tree" in capsys.readouterr().err
