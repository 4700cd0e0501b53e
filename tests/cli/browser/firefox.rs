//! Headless Firefox, over its Marionette protocol on a port of this machine that it chooses.

use super::driver::Driver;
use fpverify_system::{Child, Runner};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

pub const NAMES: [&str; 2] = ["firefox-esr", "firefox"];
const PREFERENCES: &str = r#"user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("browser.newtab.preload", false);
"#;

/// Any action fails once a script of the page has thrown.
pub struct Firefox {
    connection: BufReader<TcpStream>,
    _browser: Child,
    _profile: TempDir,
}

impl Firefox {
    pub fn start(program: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        std::fs::write(profile.path().join("user.js"), PREFERENCES).unwrap();
        let mut command = Command::new(program);
        command.args([
            "--headless",
            "--marionette",
            "--offline",
            "--no-remote",
            "--profile",
        ]);
        command.arg(profile.path()).env("HOME", profile.path());
        let mut browser = Runner::new(&command).start().unwrap();
        let port: u16 = loop {
            let text = std::fs::read_to_string(profile.path().join("MarionetteActivePort"));
            if let Ok(port) = text.unwrap_or_default().trim().parse() {
                break port;
            } else if let Some(ended) = browser.wait(Duration::from_millis(100)).unwrap() {
                panic!("{}", String::from_utf8_lossy(&ended.stderr));
            }
        };
        let mut firefox = Self {
            connection: BufReader::new(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap()),
            _browser: browser,
            _profile: profile,
        };
        // It greets first.
        firefox.receive();
        // With no limit at all, some versions give null for every script.
        firefox.call("NewSession", json!({"timeouts": {"script": 86_400_000}}));
        firefox.resize(1440, 900);
        firefox
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        assert_eq!(length.pop(), Some(b':'), "the browser has ended");
        let mut message = vec![0; str::from_utf8(&length).unwrap().parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let request = json!([0, 1, format!("WebDriver:{command}"), parameters]).to_string();
        let message = format!("{}:{request}", request.len());
        self.connection
            .get_mut()
            .write_all(message.as_bytes())
            .unwrap();
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{request}: {}", reply[2]["message"]);
        reply[3]["value"].take()
    }

    fn perform(&mut self, device: &str, actions: &[Value]) {
        let source = json!({"type": device, "id": device, "actions": actions});
        self.call("PerformActions", json!({"actions": [source]}));
    }
}

impl Driver for Firefox {
    fn load(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.call("Navigate", json!({"url": url}));
        }
        self.evaluate("window.addEventListener('error', it => window.thrown = it.message)");
    }

    fn evaluate(&mut self, script: &str) -> Value {
        let script = format!("if (window.thrown) throw Error(window.thrown); return {script}");
        self.call("ExecuteScript", json!({"script": script, "args": []}))
    }

    fn point_at(&mut self, [x, y]: [f64; 2], clicks: bool) {
        let actions = [
            json!({"type": "pointerMove", "x": x.round(), "y": y.round()}),
            json!({"type": "pointerDown", "button": 0}),
            json!({"type": "pointerUp", "button": 0}),
        ];
        self.perform("pointer", &actions[..if clicks { 3 } else { 1 }]);
    }

    fn press(&mut self, key: &str) {
        let code = match key {
            "End" => "\u{e010}",
            "Home" => "\u{e011}",
            "ArrowLeft" => "\u{e012}",
            "ArrowRight" => "\u{e014}",
            character => character,
        };
        self.perform(
            "key",
            &["keyDown", "keyUp"].map(|it| json!({"type": it, "value": code})),
        );
    }

    fn resize(&mut self, width: u32, height: u32) {
        self.call("SetWindowRect", json!({"width": width, "height": height}));
    }
}
