import pytest

from iwf.writing import write_whole


def test_a_link_is_replaced_and_a_private_file_is_private(tmp_path):
    (other := tmp_path / "other").write_text("kept")
    (file := tmp_path / "file").symlink_to(other)
    write_whole(file, b"new", private=True)
    assert (other.read_text(), file.read_text(), file.stat().st_mode & 0o77) == ("kept", "new", 0)


def test_a_write_that_fails_leaves_no_draft(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_whole(folder, b"new")
    assert list(tmp_path.iterdir()) == [folder]
