//! Recording DAP: bytes pass unchanged between an editor and its adapter, and are cut into messages on the side.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use bytes::BytesMut;
use debugspec_handshakes::{self as handshakes, Fixtures, Header, Software};
use debugspec_harness::protocols::dap::{Stage, codec};
use debugspec_harness::server::Target;
use debugspec_harness::wire::stream::{Reader, Stream, Writer};
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Error, Protocol, Result, json};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::journal::{Journal, Scribe};
use crate::port::Port;

/// How long an adapter may go on talking after its client has gone.
const LAST_WORDS: Duration = Duration::from_secs(2);
const READ_BYTES: usize = 64 << 10;

pub struct Wiretap {
    target: Target,
    file: PathBuf,
    keep_secrets: bool,
    /// Unless the user names the client, it is as its first request says.
    client: Option<Software>,
    scribe: OnceCell<Scribe>,
}

impl Wiretap {
    /// A file that cannot be written is reported now, before any client comes.
    pub fn new(target: Target, file: PathBuf, keep_secrets: bool, client: Option<Software>) -> Result<Self> {
        let this = Self { target, file, keep_secrets, client, scribe: OnceCell::new() };
        this.create(None).map(|_| this)
    }

    /// Stands in for the adapter on this process's standard streams, until either side ends.
    pub async fn wrap(&self) -> Result<()> {
        let (mut reader, mut first): (Reader, _) = (Box::new(tokio::io::stdin()), BytesMut::new());
        first_request(&mut reader, &mut first).await;
        self.converse((reader, Box::new(tokio::io::stdout())), first).await
    }

    /// Takes clients until one of them cannot be given the adapter.
    pub async fn serve(&self, Port { listener, .. }: Port) -> Result<()> {
        let converse = async |client| {
            let ((mut reader, writer), mut first) = (Stream::Tcp(client).into_halves(), BytesMut::new());
            // Anything else, such as a web page's HTTP request, must not reach the adapter.
            if first_request(&mut reader, &mut first).await {
                self.converse((reader, writer), first).await
            } else {
                Ok(())
            }
        };
        let mut clients = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = listener.accept() => {
                    let client = accepted.map_err(Error::new)?.0;
                    client.set_nodelay(true).map_err(Error::new)?;
                    clients.push(converse(client));
                }
                Some(ended) = clients.next() => ended?,
            }
        }
    }

    /// The recording, if a client came. The caller decides whether to finish it.
    pub fn into_file(self) -> Result<Option<handshakes::Writer>> {
        self.scribe.into_inner().map_or(Ok(None), |scribe| Ok(scribe.finish()?.file))
    }

    async fn converse(&self, (from_client, to_client): (Reader<'_>, Writer<'_>), first: BytesMut) -> Result<()> {
        let journal = self.journal(&first)?;
        let mut stage = Stage::set(&self.target, None).await?;
        let adapter = match (stage.start_adapter(&self.target).await?, &stage.address) {
            (Some(stream), _) => stream,
            (None, address) => {
                let address = address.as_ref().expect("an adapter that is not started has an address");
                let stream = address.connect(self.target.timeout).await;
                stream.map_err(|cause| Error::new(format!("the adapter at {address}: {cause}")))?
            }
        };
        let ((from_adapter, to_adapter), connection) = (adapter.into_halves(), journal.open("", None).await);
        let requests = pump(Box::new((&first[..]).chain(from_client)), to_adapter, journal, (connection, Side::Client));
        let mut answers = std::pin::pin!(pump(from_adapter, to_client, journal, (connection, Side::Server)));
        let closed_by = tokio::select! {
            () = requests => {
                let _ = tokio::time::timeout(LAST_WORDS, answers).await;
                Side::Client
            }
            () = &mut answers => Side::Server,
            () = self.scribe.get().expect("it has the journal").failure() => return Ok(()),
        };
        journal.close(connection, closed_by).await;
        if let Some(adapter) = &mut stage.adapter
            && let Some(status) = adapter.exit().filter(|status| !status.success())
        {
            debugspec_harness::text::say(debugspec_harness::text::printable(
                &adapter.error(format!("died ({status})")).to_string(),
            ));
        }
        Ok(())
    }

    fn journal(&self, first: &BytesMut) -> Result<&Journal> {
        if self.scribe.get().is_none() {
            let packet = codec::decode(&mut first.clone()).ok().flatten();
            let request = packet.and_then(|packet| json::parse(&String::from_utf8_lossy(&packet.body)).ok());
            let file = self.create(request.unwrap_or_default()["arguments"]["clientID"].as_str())?;
            let _ = self.scribe.set(Scribe::start(Some(file))?);
        }
        Ok(self.scribe.get().expect("it has just been set").journal())
    }

    fn create(&self, client_id: Option<&str>) -> Result<handshakes::Writer> {
        let client = self.client.clone().unwrap_or_else(|| Software::from_product(client_id));
        let server = Software { name: self.target.name.clone(), ..Software::from_product(None) };
        let header = Header { protocol: Protocol::Dap, ..Header::new(client, None, server, Fixtures::default()) };
        handshakes::Writer::create(&self.file, &header, self.keep_secrets)
    }
}

/// Reads until `buffer` starts with a whole message, and says whether it does.
async fn first_request(reader: &mut Reader<'_>, buffer: &mut BytesMut) -> bool {
    loop {
        buffer.reserve(READ_BYTES.max(buffer.len()));
        let has_more = matches!(reader.read_buf(buffer).await, Ok(1..));
        match codec::decode(&mut buffer.clone()) {
            Ok(Some(packet)) => return packet.stray.is_empty(),
            Ok(None) if has_more => {}
            _ => return false,
        }
    }
}

/// A message is noted before it is passed on, so that its answer is never noted first.
async fn pump(mut reader: Reader<'_>, mut writer: Writer<'_>, journal: &Journal, (connection, from): (u32, Side)) {
    let (mut chunk, mut undecoded) = (vec![0; READ_BYTES], BytesMut::new());
    while let Ok(length @ 1..) = reader.read(&mut chunk).await {
        undecoded.extend_from_slice(&chunk[..length]);
        while let Some(decoded) = codec::decode(&mut undecoded).transpose() {
            let parts =
                decoded.map_or_else(|_| vec![undecoded.split().freeze()], |packet| vec![packet.stray, packet.body]);
            for part in parts.into_iter().filter(|part| !part.is_empty()) {
                journal.message(connection, from, part).await;
            }
        }
        if writer.write_all(&chunk[..length]).await.is_err() || writer.flush().await.is_err() {
            break;
        }
    }
    if !undecoded.is_empty() {
        journal.message(connection, from, undecoded.freeze()).await;
    }
}
