//! Recording DAP: bytes pass unchanged between an editor and its adapter, and are cut into messages on the side.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::BytesMut;
use debugspec_handshakes::client::Client;
use debugspec_handshakes::{self as handshakes, Fixtures, Header, Software};
use debugspec_harness::protocols::dap::{Stage, codec};
use debugspec_harness::server::Target;
use debugspec_harness::wire::http::Address;
use debugspec_harness::wire::stream::{Reader, Stream, Writer};
use debugspec_harness::{Error, Protocol, Result, json};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::AsyncReadExt;

use super::pump::{self, Edit, Party, READ_BYTES};
use crate::journal::{Journal, Scribe};
use crate::port::Port;

pub struct Wiretap {
    target: Target,
    file: PathBuf,
    keep_secrets: bool,
    /// Unless the user names the client, it is as its first request says.
    client: Option<Software>,
    scribe: OnceCell<Scribe>,
    /// The adapters on ports that have asked for a child session, which is their editor's next connection.
    parents: Arc<Mutex<Vec<Address>>>,
}

impl Wiretap {
    /// A file that cannot be written is reported now, before any client comes.
    pub fn new(target: Target, file: PathBuf, keep_secrets: bool, client: Option<Software>) -> Result<Self> {
        let this = Self { target, file, keep_secrets, client, scribe: OnceCell::new(), parents: Arc::default() };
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
        stage.address = self.parents.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let started = if stage.address.is_some() { None } else { stage.start_adapter(&self.target).await? };
        let (reader, writer) = match started {
            Some(stream) => stream.into_halves(),
            None => stage.connect_again(&self.target).await?.into_halves(),
        };
        let adapter = Party { reader, writer, edit: self.watch_for_children(stage.address.clone()) };
        let editor =
            Party { reader: Box::new((&first[..]).chain(from_client)), writer: to_client, edit: pump::unchanged() };
        tokio::select! {
            () = pump::converse(editor, adapter, journal) => {}
            () = self.scribe.get().expect("it has the journal").failure() => return Ok(()),
        }
        if let Some(adapter) = &mut stage.adapter
            && let Some(status) = adapter.exit().filter(|status| !status.success())
        {
            debugspec_harness::text::say(debugspec_harness::text::printable(
                &adapter.error(format!("died ({status})")).to_string(),
            ));
        }
        Ok(())
    }

    /// It changes nothing.
    fn watch_for_children(&self, address: Option<Address>) -> Edit<'static> {
        let Some(address) = address else { return pump::unchanged() };
        let parents = Arc::clone(&self.parents);
        let mut watch = pump::of_messages(move |message| {
            if message.is_some_and(|message| message["command"] == "startDebugging") {
                parents.lock().unwrap_or_else(PoisonError::into_inner).push(address.clone());
            }
            Vec::new()
        });
        Box::new(move |read| {
            watch(read);
            read.into()
        })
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
        let bundled = Client::bundled()?.into_iter().find(|client| client_id.is_some_and(|id| client.goes_by(id)));
        let name = bundled.as_ref().map(|client| client.name.as_str()).or(client_id);
        let client = self.client.clone().unwrap_or_else(|| Software::from_product(name));
        let server = Software { name: self.target.name.clone(), ..Software::from_product(None) };
        let header = Header { protocol: Protocol::Dap, ..Header::new(client, None, server, Fixtures::default()) };
        handshakes::Writer::create(&self.file, &header, self.keep_secrets)
    }
}

/// Reads until `buffer` starts with a whole message, and says whether it does.
pub(super) async fn first_request(reader: &mut Reader<'_>, buffer: &mut BytesMut) -> bool {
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
