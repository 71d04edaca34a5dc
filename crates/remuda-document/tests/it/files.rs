use std::fs;
use std::path::Path;

use remuda_document::{Draft, read_file};

use crate::{POD, gzip, read, read_named};

fn pod(name: &str) -> String {
    POD.replace("web", name)
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn a_folder_is_read_in_order_and_other_files_are_passed_over() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write(folder, "c.YML", pod("c"));
    write(folder, "b/pod.yaml.gz", gzip(pod("b")));
    write(folder, "a.yaml", pod("a"));
    write(folder, "._a.yaml", "\0\x05");
    write(folder, "logs.txt", pod("log"));
    write(folder, "values.yaml", "replicaCount: 2\n");
    write(folder, "broken.yaml", format!("{POD}---\na: b: c\n"));
    let (found, report) = read(&[folder.into(), folder.join("a.yaml"), folder.join("b")]);
    assert_eq!(found, ["v1 Pod a", "v1 Pod b", "v1 Pod c"]);
    assert_eq!((report.files, report.files_without_objects, report.errors), (4, 1, vec![]));
    let [warning] = &report.unreadable[..] else { panic!("{:?}", report.unreadable) };
    assert!(!warning.is_error() && warning.message().ends_with("the file was skipped"), "{warning}");

    let (_, report) = read(&[folder.into(), folder.join("broken.yaml"), folder.join("missing.yaml")]);
    assert_eq!((report.unreadable.len(), report.errors.len()), (0, 2));
    assert!(report.errors[1].message().ends_with("missing.yaml: there is no such file or folder"));
}

#[test]
fn a_large_file_that_breaks_says_how_much_of_it_was_read() {
    let folder = tempfile::tempdir().unwrap();
    let pods = format!("---\n{POD}").repeat(10_000);
    write(folder.path(), "a.yaml", format!("{pods}a: b: c\n{pods}"));
    write(folder.path(), "b.yaml", pod("last"));
    let (found, report) = read(&[folder.path().into()]);
    let expected = format!("only the file's first {} objects were read", found.len() - 1);
    assert!(report.unreadable[0].message().ends_with(&expected), "{}", report.unreadable[0]);
    assert_eq!(found.last().unwrap(), "v1 Pod last");
}

#[cfg(unix)]
#[test]
fn links_and_loops_are_harmless() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write(folder, "a/pod.yaml", POD);
    for (target, link) in [("..", "a/up"), ("a", "again"), ("a/pod.yaml", "twin.yaml"), ("itself", "itself")] {
        std::os::unix::fs::symlink(target, folder.join(link)).unwrap();
    }
    let (found, report) = read(&[folder.into()]);
    assert_eq!((found, report.unreadable, report.errors), (vec!["v1 Pod web".to_owned()], vec![], vec![]));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read() {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&gzip(POD)).unwrap();
    drop(writer);
    assert_eq!(read(&[format!("/dev/fd/{}", reader.as_raw_fd()).into()]).0, ["v1 Pod web"]);
}

#[test]
fn a_support_bundle_is_read_like_a_folder() {
    let mut archive = tar::Builder::new(Vec::new());
    let entries =
        [("x/a.yaml", POD), ("x/._a.yaml", "\0"), ("x/app.log", POD), ("x/bad.json", "{"), ("x/b.yml", &pod("b"))];
    for (path, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    let archive = archive.into_inner().unwrap();
    let (found, report) = read_named("bundle.tgz", gzip(&archive));
    assert_eq!((found, report.errors), (vec!["v1 Pod web".to_owned(), "v1 Pod b".to_owned()], vec![]));
    let files: Vec<_> = report.unreadable.iter().map(|warning| warning.place().unwrap().file()).collect();
    assert!(matches!(files[..], [file] if file.ends_with("bundle.tgz/x/bad.json")), "{files:?}");
    assert_eq!(read_named("cut-off.tar", &archive[..1100]).1.errors.len(), 1);
}

#[test]
fn a_file_of_settings_is_decoded_but_not_flattened() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "settings", gzip("\u{feff}items: [1, 2]\n"));
    assert_eq!(read_file(&folder.path().join("settings")).unwrap()[0].root().get("items").len(), 2);
    assert!(read_file(folder.path()).unwrap_err().message().starts_with("cannot read"));
}

#[test]
fn a_draft_shows_only_once_it_is_whole() {
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;
    let temporary = tempfile::tempdir().unwrap();
    let (folder, file) = (temporary.path(), temporary.path().join("report"));
    write(folder, "report", "old");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("report", folder.join("link")).unwrap();
    let state = || (fs::read_dir(folder).unwrap().count(), fs::read_to_string(&file).unwrap());
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;

    let mut draft = Draft::of(&folder.join("link")).unwrap().private();
    draft.write_all(b"new").unwrap();
    assert_eq!(state(), (2, "old".to_owned()), "a process that is killed now leaves this");
    draft.finish().unwrap();
    assert_eq!((state(), mode(&file)), ((2, "new".to_owned()), 0o640));

    Draft::of(&folder.join("secret")).unwrap().private().finish().unwrap();
    assert_eq!(mode(&folder.join("secret")), 0o600);
}
