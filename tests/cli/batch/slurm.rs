//! Batches on a real cluster of one node, which the test starts on 127.0.0.1 and stops.

use super::{FAILS, HOLDS, WAITS, batch, has, suite, text, wait_until, write_body};
use crate::support::{command, skip};
use std::fs::{File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

struct Cluster {
    folder: TempDir,
    daemons: Vec<Child>,
}

impl Cluster {
    fn start(folder: TempDir) -> Self {
        let mut cluster = Self {
            folder,
            daemons: Vec::new(),
        };
        let here = cluster.folder.path().display().to_string();
        std::fs::set_permissions(&here, Permissions::from_mode(0o755)).unwrap();
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let settings = format!(
            "ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmctldPort={controller} \
             SlurmdPort={node} CommunicationParameters=NoCtldInAddrAny,NoInAddrAny SlurmUser=root \
             AuthInfo=socket={here}/socket StateSaveLocation={here}/state SlurmdSpoolDir={here}/spool \
             SlurmctldPidFile={here}/controller.pid SlurmdPidFile={here}/node.pid MailProg=/bin/true \
             ProctrackType=proctrack/linuxproc SlurmdParameters=config_overrides ReturnToService=2 \
             SelectType=select/cons_tres SelectTypeParameters=CR_CPU \
             SchedulerParameters=batch_sched_delay=0,sched_interval=1"
        );
        let nodes = "\nNodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=9000\n\
                     PartitionName=all Nodes=node Default=YES\n";
        std::fs::write(cluster.configuration(), settings.replace(' ', "\n") + nodes).unwrap();
        cluster.ask(&format!("mungekey --keyfile={here}/key"));
        cluster.launch(&format!(
            "munged --foreground --socket={here}/socket --key-file={here}/key \
             --pid-file={here}/munge.pid --seed-file={here}/seed --origin=127.0.0.1"
        ));
        wait_until(|| cluster.folder.path().join("socket").exists());
        cluster.launch("slurmctld -D");
        cluster.launch("slurmd -D -N node");
        wait_until(|| cluster.ask("sinfo --noheader --format=%T") == "idle");
        cluster
    }

    fn configuration(&self) -> PathBuf {
        self.folder.path().join("slurm.conf")
    }

    fn command(&self, line: &str) -> Command {
        let words: Vec<_> = line.split(' ').collect();
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env("SLURM_CONF", self.configuration());
        command
    }

    fn launch(&mut self, line: &str) {
        let daemon = self
            .command(line)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        self.daemons.push(daemon.unwrap());
    }

    fn ask(&self, line: &str) -> String {
        String::from_utf8_lossy(&self.command(line).output().unwrap().stdout)
            .trim()
            .into()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.ask("scancel --me");
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}

#[test]
fn slurm_gives_the_same_table_though_the_batch_is_killed_and_a_job_is_dropped() {
    let folder = TempDir::new().unwrap();
    if folder.path().metadata().unwrap().uid() != 0 {
        return skip("the cluster needs root");
    } else if !has("munged") || !has("slurmd") {
        return;
    }
    let cluster = Cluster::start(folder);
    let project = suite(&[("a", HOLDS, true), ("b", WAITS, true), ("c", FAILS, false)]);
    let start = |options: &str| {
        let arguments = format!("batch all.set --output out --slurm --chunk 2 {options}");
        command(project.folder(), &arguments)
            .env("SLURM_CONF", cluster.configuration())
            .stdout(Stdio::piped())
            .stderr(File::create(project.folder().join("said")).unwrap())
            .spawn()
            .unwrap()
    };
    let mut killed = start("");
    wait_until(|| {
        text(project.folder().join("out/journal.jsonl"))
            .lines()
            .count()
            == 3
    });
    wait_until(|| cluster.ask("squeue --noheader --format=%T") == "RUNNING");
    killed.kill().unwrap();
    killed.wait().unwrap();

    let resumed = start("--resume");
    wait_until(|| project.read("said").contains("following"));
    write_body(&project, "b", HOLDS);
    cluster.ask("scontrol update NodeName=node State=DOWN Reason=test");
    cluster.ask("scontrol update NodeName=node State=RESUME");
    let output = resumed.wait_with_output().unwrap();
    let said = project.read("said");
    assert!(said.contains("with 2 of 3"), "{said}");
    assert!(said.contains("resubmitted 1 run"), "{said}");
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        batch(&project, "").stdout
    );
}
