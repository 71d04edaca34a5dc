//! A loopback proxy that can stall: connections stay open, and what is sent arrives only afterwards.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, RwLock, RwLockWriteGuard};

use crate::plane::Plane;

pub(crate) struct Proxy {
    pub(crate) kubeconfig: String,
    flow: Arc<RwLock<()>>,
}

impl Proxy {
    /// Its kubeconfig is the given one, but for the address.
    pub(crate) fn to(plane: &Plane, kubeconfig: &str) -> Proxy {
        let (listener, port, flow) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), plane.port(), Arc::<RwLock<()>>::default());
        let text = std::fs::read_to_string(kubeconfig)
            .unwrap()
            .replace(&format!("127.0.0.1:{port}"), &listener.local_addr().unwrap().to_string());
        let proxy = Proxy { kubeconfig: plane.write("kubeconfig-by-proxy", &text), flow: flow.clone() };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                pump(client.try_clone().unwrap(), server.try_clone().unwrap(), flow.clone());
                pump(server, client, flow.clone());
            }
        });
        proxy
    }

    /// Until the guard is dropped.
    pub(crate) fn stall(&self) -> RwLockWriteGuard<'_, ()> {
        self.flow.write().unwrap()
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, flow: Arc<RwLock<()>>) {
    std::thread::spawn(move || {
        let mut bytes = [0; 16384];
        let _ = to.set_nodelay(true);
        loop {
            let count = from.read(&mut bytes).unwrap_or(0);
            drop(flow.read());
            if count == 0 || to.write_all(&bytes[..count]).is_err() {
                break to.shutdown(Shutdown::Both);
            }
        }
    });
}
