import os
import stat

import pytest

from trio_bridge.files import save_whole


@pytest.mark.posix
@pytest.mark.parametrize(("private", "mode"), [(False, 0o664), (True, 0o600)])
def test_only_a_private_file_sheds_the_old_ones_permissions(tmp_path, private, mode):
    path = tmp_path / "file"
    path.touch()
    path.chmod(0o664)
    save_whole(path, b"new", private=private)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)


def test_a_save_that_fails_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "file"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_whole(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
