//! A loopback port in front of a test's own server, to stage that server's outage.

use std::net::SocketAddr;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

pub struct Relay {
    pub address: SocketAddr,
    up: watch::Sender<bool>,
}

impl Relay {
    /// `target` is `host:port`.
    pub async fn to(target: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (up, watched) = watch::channel(true);
        let relay = Self { address: listener.local_addr().unwrap(), up };
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, target.clone(), watched.clone()));
            }
        });
        relay
    }

    /// While it is down every connection is closed, old or new.
    pub fn set_up(&self, up: bool) {
        self.up.send_replace(up);
    }
}

async fn carry(mut client: TcpStream, target: String, mut up: watch::Receiver<bool>) {
    let copy = async {
        let mut server = TcpStream::connect(target).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        tokio::io::copy_bidirectional(&mut client, &mut server).await
    };
    tokio::select! {
        biased;
        _ = up.wait_for(|up| !up) => {}
        _ = copy => {}
    }
}
