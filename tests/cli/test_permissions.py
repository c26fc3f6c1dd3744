"""Who may read the files that a run writes.

usage: python3 test_permissions.py PROGRAM
"""
import os
import struct

from running_program import Workspace, expect, main

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
REJECT = "-q --set onMiss=reject --set recordElement=//k"
DOCUMENT = b"<r><k>7</k><k>9</k></r>"


def access_list(group: int, user: int = 6, others: int = 0) -> bytes:
    """The owner may read and write, and `user` holds the rights of user 1234."""
    entries = [(1, 6, -1), (2, user, 1234), (4, group, -1), (16, 6, -1), (32, others, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def mode(workspace: Workspace, name: str) -> str:
    return f"{(workspace.folder / name).stat().st_mode & 0o777:o}"


def test_a_replaced_file_keeps_its_access_list_and_attributes(workspace: Workspace) -> None:
    path = workspace.folder / "a.xml"
    for words in ("-i a.xml", "a.xml -o a.xml"):
        workspace.write("a.xml", DOCUMENT)
        os.setxattr(path, ACCESS, access_list(0))
        os.setxattr(path, "user.origin", b"https://example.org/")
        expect(workspace.run(words).status, 0)
        expect(b"Oak" in path.read_bytes(), True)
        expect(os.getxattr(path, ACCESS), access_list(0))
        expect(os.getxattr(path, "user.origin"), b"https://example.org/")


def test_a_replaced_file_does_not_take_its_folders_default_list(workspace: Workspace) -> None:
    workspace.write("in/a.xml", DOCUMENT)
    (workspace.folder / "in/a.xml").chmod(0o640)
    os.setxattr(workspace.folder / "in", DEFAULT, access_list(4))
    expect(workspace.run("-i in").status, 0)
    expect((mode(workspace, "in/a.xml"), ACCESS in os.listxattr(workspace.folder / "in/a.xml")),
           ("640", False))


def test_a_new_file_is_no_more_readable_than_its_source(workspace: Workspace) -> None:
    os.umask(0o022)
    sources = {"public": 0o666, "group": 0o640, "private": 0o600, "listed": 0o640}
    for name, bits in sources.items():
        workspace.write(f"in/{name}.xml", DOCUMENT)
        (workspace.folder / f"in/{name}.xml").chmod(bits)
    os.setxattr(workspace.folder / "in/listed.xml", ACCESS, access_list(0))
    expect(workspace.run(f"{REJECT} in -d out --rejects r.xml --report r.json").status, 0)
    expect([mode(workspace, f"out/{name}.xml") for name in sources], ["644", "640", "600", "600"])
    expect((mode(workspace, "r.xml"), mode(workspace, "r.json")), ("600", "600"))
    expect(workspace.run(f"{REJECT} in/group.xml -0 -o one.xml --rejects r.xml.gz").status, 0)
    expect((mode(workspace, "one.xml"), mode(workspace, "r.xml.gz")), ("640", "640"))
    expect(workspace.run("-o piped.xml", DOCUMENT).status, 0)
    expect(mode(workspace, "piped.xml"), "644")


def test_a_user_or_a_folder_that_is_shut_out_stays_so(workspace: Workspace) -> None:
    os.umask(0o022)
    names = ["open", "denied", "private/deep/a", "group/a", "unlisted/a"]
    for name in names:
        workspace.write(f"in/{name}.xml", DOCUMENT)
    os.setxattr(workspace.folder / "in/open.xml", ACCESS, access_list(4, others=4))
    os.setxattr(workspace.folder / "in/denied.xml", ACCESS, access_list(4, user=0, others=4))
    for name, bits in {"private": 0o700, "group": 0o750, "unlisted": 0o711}.items():
        (workspace.folder / "in" / name).chmod(bits)
    expect(workspace.run("in -d out").status, 0)
    expect([mode(workspace, f"out/{name}.xml") for name in names],
           ["644", "600", "600", "640", "644"])
    (workspace.folder / "in/denied.xml").unlink()
    expect(workspace.run("in -0 -o all").status, 0)
    expect(mode(workspace, "all"), "600")


def test_a_new_file_is_for_its_sources_group_only(workspace: Workspace) -> None:
    os.umask(0o022)
    others = [1234] if os.geteuid() == 0 else os.getgroups()
    group = next((each for each in others if each != os.getegid()), os.getegid())
    workspace.write("in/a.xml", DOCUMENT)
    os.chown(workspace.folder / "in/a.xml", -1, group)
    (workspace.folder / "in/a.xml").chmod(0o640)
    (workspace.folder / "listed").mkdir()
    os.setxattr(workspace.folder / "listed", DEFAULT, access_list(4))
    for folder in ("out", "listed"):
        expect(workspace.run(f"in -d {folder}").status, 0)
        output = workspace.folder / folder / "a.xml"
        facts = output.stat()
        expect((facts.st_gid, facts.st_mode & 0o047, ACCESS in os.listxattr(output)),
               (group, 0o040, False))


if __name__ == "__main__":
    main(globals())
