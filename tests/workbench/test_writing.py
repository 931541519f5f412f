import errno

import pytest

from workbench import WorkbenchError
from workbench.writing import replacing


def test_a_full_disk_is_explained_and_the_old_file_is_kept(tmp_path):
    path = tmp_path / "work.toml"
    path.write_text("old")
    with pytest.raises(WorkbenchError, match=r"work\.toml: No space left"), replacing(path) as scratch:
        scratch.write_text("half of the n")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_writing_through_a_link_keeps_the_link_and_the_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with replacing(tmp_path / "link") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
