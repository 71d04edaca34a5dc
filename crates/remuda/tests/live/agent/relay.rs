//! A way to the API server, in plain HTTP through `kubectl proxy`, that holds one request back so that it loses a race.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use tempfile::NamedTempFile;

use crate::guards::kubeconfig_for;
use crate::plane::Plane;
use crate::process::Controller;
use crate::{PATIENCE, wait_for};

pub(crate) struct Relay {
    kubeconfig: NamedTempFile,
    /// The request goes on once what this brings is dropped.
    held: Receiver<Sender<()>>,
    _proxy: Controller,
}

impl Relay {
    /// It holds the first request that starts so.
    pub(crate) fn to(plane: &Plane, start: &'static str) -> Relay {
        let greeting = File::create(plane.file("proxy.out")).unwrap();
        let proxy = Controller::spawn(plane.command("proxy --address 127.0.0.1 --port 0").stdout(greeting));
        let port: u16 =
            wait_for("it serves", || plane.read("proxy.out").strip_suffix('\n')?.rsplit(':').next()?.parse().ok());
        let (listener, (tell, held)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let kubeconfig = kubeconfig_for(&format!("http://{}", listener.local_addr().unwrap()));
        let tell = Arc::new(Mutex::new(Some(tell)));
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let Ok(mut server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                let (mut from, mut to, tell) = (server.try_clone().unwrap(), client.try_clone().unwrap(), tell.clone());
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
                std::thread::spawn(move || {
                    let mut bytes = [0; 16384];
                    while let Ok(count @ 1..) = client.read(&mut bytes) {
                        let first = tell.lock().unwrap().take_if(|_| bytes[..count].starts_with(start.as_bytes()));
                        if let Some(tell) = first {
                            let (leave, wait) = channel::<()>();
                            tell.send(leave).unwrap();
                            let _ = wait.recv();
                        }
                        let _ = server.write_all(&bytes[..count]);
                    }
                });
            }
        });
        Relay { kubeconfig, held, _proxy: proxy }
    }

    pub(crate) fn kubeconfig(&self) -> String {
        self.kubeconfig.path().display().to_string()
    }

    /// Waits for the request, and lets it through once `meanwhile` returns.
    pub(crate) fn before_the_request(&self, meanwhile: impl FnOnce()) {
        let _leave = self.held.recv_timeout(PATIENCE).expect("the request never came");
        meanwhile();
    }
}
