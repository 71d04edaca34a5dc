//! Kernel records, through a pipe.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::Command;

use remuda_agent::{Flow, Lines, Monitor, Status};
use serde_json::{Value as Json, json};

use crate::rig::{Rig, conditions, fans, messages, news, reasons};

fn piped(rig: &Rig) -> Json {
    assert!(Command::new("mkfifo").arg(rig.path("kmsg")).status().unwrap().success());
    fans(json!({"plugin": "kmsg", "logPath": rig.path("kmsg")}), json!({}))
}

#[test]
fn records_come_through_a_pipe_in_any_pieces() {
    let rig = Rig::new();
    let mut looking = rig.follow(&piped(&rig));
    looking.catch_up();
    let mut send = |bytes: &str| {
        File::options().write(true).open(rig.path("kmsg")).unwrap().write_all(bytes.as_bytes()).unwrap();
        news(&mut looking)
    };
    // The first is from 90 seconds after the boot, which is before the lookback.
    let several = "3,1,90000000,-;fan0 is slow\n4,2,3599000000,-;fan1 is slow; very\n6,3,3599000001,c,caller=T7;  fan2 is slow \n";
    assert_eq!(send(several), ["fan1 is slow; very", "fan2 is slow"]);
    assert!(send("3,4,35990").is_empty() && send("00002,-;fan3 is").is_empty());
    assert_eq!(
        send(" slow\n SUBSYSTEM=fan4 is slow\n DEVICE=+pci:1;fan4 is slow\n3,5,3599000003,-;\n"),
        ["fan3 is slow"]
    );
    let escaped = r"3,9,3599000004,-;fan5 is slow: caf\xc3\xa9 a\x5cb \x0a\x1b \xff \xzz";
    assert_eq!(send(&format!("{escaped}\n")), [r"fan5 is slow: café a\b \x0a\x1b \xff \xzz"]);
    assert_eq!(send("nonsense\n3,10,3500000000,-;fan6 stopped\n").len(), 1);

    let sight = looking.sight();
    assert_eq!(conditions(&sight), ["FanProblem True FanStopped: fan6 stopped"]);
    let age = jiff::Timestamp::now().as_millisecond() - sight.conditions[0].since.0;
    assert!((100_000..200_000).contains(&age), "{age}");
    let metrics = looking.metrics();
    let count = |name: &str| metrics.lines().find(|line| line.starts_with(name)).unwrap().rsplit(' ').next().unwrap();
    assert_eq!([count("remuda_log_lost"), count("remuda_log_unparsed")], ["3", "1"]);
}

#[test]
fn one_look_waits_for_no_writer() {
    let rig = Rig::new();
    let config = piped(&rig);
    assert!(rig.look(&config).warnings[0].ends_with("nothing came through the pipe"));

    let mut idle_writer = File::options().read(true).write(true).open(rig.path("kmsg")).unwrap();
    idle_writer.write_all(b"3,1,3599000000,-;fan1 is slow\n").unwrap();
    assert_eq!(messages(&rig.look(&config)), ["fan1 is slow"]);
}

/// No pipe gives a reader EPIPE, so the device's answers are played back.
#[test]
fn overwritten_records_do_not_end_the_reading() {
    struct Device(VecDeque<io::Result<&'static [u8]>>);
    impl Read for Device {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            assert!(buffer.len() >= 8192, "the kernel would answer EINVAL");
            self.0.pop_front().unwrap()?.read(buffer)
        }
    }
    let [overwritten, again] = [rustix::io::Errno::PIPE.into(), io::Error::from(ErrorKind::WouldBlock)];
    let mut device = Device([Ok(&b"one\n"[..]), Err(overwritten), Ok(b"two\n"), Err(again)].into());
    let (mut lines, mut taken) = (Lines::default(), Vec::new());
    while lines.read(&mut device, &mut |line| taken.push(line.to_vec())).unwrap() == Flow::Running {}
    assert_eq!(taken, [b"one", b"two"]);
}

/// Each line is in the form that Linux prints.
#[test]
fn the_built_in_rules_know_the_kernels_messages() {
    let cases = [
        (
            "Out of memory: Killed process 412 (java) total-vm:900kB, anon-rss:80kB, file-rss:0kB, shmem-rss:0kB",
            "OOMKilling",
        ),
        ("Memory cgroup out of memory: Killed process 9 (node) total-vm:1kB, anon-rss:1kB, file-rss:0kB", "OOMKilling"),
        ("INFO: task kworker/u8:2:97 blocked for more than 122 seconds.", "TaskHung"),
        ("INFO: task dockerd:801 blocked for more than 120 seconds.", "TaskHung DockerHung!"),
        ("INFO: task containerd:77 blocked for more than 120 seconds.", "TaskHung ContainerdHung!"),
        ("INFO: task containerd-shim:78 blocked for more than 120 seconds.", "TaskHung"),
        ("unregister_netdevice: waiting for veth1.2 to become free. Usage count = 2", "UnregisterNetDevice"),
        ("BUG: kernel NULL pointer dereference, address: 0000000000000008", "KernelOops"),
        ("BUG: unable to handle kernel NULL pointer dereference at 0000000000000010", "KernelOops"),
        ("Unable to handle kernel paging request at virtual address ffff0000", "KernelOops"),
        ("divide error: 0000 [#1] PREEMPT SMP NOPTI", "KernelOops"),
        ("traps: app[31] trap divide error ip:4005 sp:7ffc error:0 in app[400000+1000]", ""),
        ("traps: app[32] general protection fault ip:4005 sp:7ffc error:0", ""),
        ("EXT4-fs error (device sda1): ext4_lookup:1855: inode #2: comm ls: deleted inode referenced: 12", "Ext4Error"),
        ("EXT4-fs warning (device sda1): ext4_end_bio:343: I/O error 10 writing to inode 9", "Ext4Warning"),
        ("EXT4-fs (sda1): Remounting filesystem read-only", "FilesystemIsReadOnly!"),
        ("EXT4-fs (sda1): re-mounted. Opts: errors=remount-ro", ""),
        ("BTRFS info (device sdb): forced readonly", "FilesystemIsReadOnly!"),
        ("Buffer I/O error on dev sda1, logical block 0, lost async page write", "IOError"),
        ("XFS (dm-0): Corruption of in-memory data detected.  Shutting down filesystem", "XfsHasShutdown!"),
        ("XFS (dm-0): Unmounting Filesystem", ""),
        ("EDAC MC0: 1 CE memory read error on CPU_SrcID#0_Ha#0_Chan#1_DIMM#0", "MemoryReadError"),
        ("{1}[Hardware Error]: event severity: corrected", "CperHardwareErrorCorrected"),
        ("{2}[Hardware Error]: event severity: recoverable", "CperHardwareErrorRecoverable"),
        ("{3}[Hardware Error]: event severity: fatal", "CperHardwareErrorFatal!"),
    ];
    let rig = Rig::new();
    let options = rig.options(vec![Monitor::kernel_rules(&rig.path("kmsg")).unwrap()]);
    for (line, expected) in cases {
        rig.write("kmsg", format!("3,1,3599000000,-;{line}\n"));
        let sight = remuda_agent::look(&options).unwrap();
        let sets = |reason| sight.conditions.iter().any(|held| held.status == Status::True && held.reason == reason);
        let mark = |reason| format!("{reason}{}", if sets(reason) { "!" } else { "" });
        assert_eq!(reasons(&sight).into_iter().map(mark).collect::<Vec<_>>().join(" "), expected, "{line}");
    }
}
