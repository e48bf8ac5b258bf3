//! The kinds of byte stream on which a server is reached.

use tokio::io::{AsyncRead, AsyncWrite, DuplexStream, Join};
use tokio::net::TcpStream;
use tokio::process::{ChildStdin, ChildStdout};
use tokio_rustls::client::TlsStream;

#[derive(Debug)]
pub enum Stream {
    Tcp(TcpStream),
    Tls(Box<TlsStream<TcpStream>>),
    /// A child's pipes. Without the second, it has been told that no more is coming.
    Pipes(ChildStdout, Option<ChildStdin>),
    Memory(DuplexStream),
}

pub type Reader<'a> = Box<dyn AsyncRead + Send + Unpin + 'a>;
pub type Writer<'a> = Box<dyn AsyncWrite + Send + Unpin + 'a>;

pub type Io = Join<Reader<'static>, Writer<'static>>;

impl Stream {
    /// Dropping the writer of a plain socket or of pipes closes that direction.
    pub fn into_halves(self) -> (Reader<'static>, Writer<'static>) {
        match self {
            Self::Tcp(stream) => boxed(stream.into_split()),
            Self::Tls(stream) => boxed(tokio::io::split(stream)),
            Self::Pipes(output, Some(input)) => boxed((output, input)),
            Self::Pipes(output, None) => boxed((output, tokio::io::sink())),
            Self::Memory(stream) => boxed(tokio::io::split(stream)),
        }
    }

    /// For a library that wants one value to read and write.
    pub fn into_io(self) -> Io {
        let (reader, writer) = self.into_halves();
        tokio::io::join(reader, writer)
    }

    pub(crate) fn halves(&mut self) -> (Reader<'_>, Writer<'_>) {
        match self {
            Self::Tcp(stream) => boxed(stream.split()),
            Self::Tls(stream) => boxed(tokio::io::split(stream)),
            Self::Pipes(output, Some(input)) => boxed((output, input)),
            Self::Pipes(output, None) => boxed((output, tokio::io::sink())),
            Self::Memory(stream) => boxed(tokio::io::split(stream)),
        }
    }

    pub(crate) fn socket(&self) -> Option<&TcpStream> {
        match self {
            Self::Tcp(stream) => Some(stream),
            Self::Tls(stream) => Some(stream.get_ref().0),
            Self::Pipes(..) | Self::Memory(_) => None,
        }
    }
}

fn boxed<'a>(
    (reader, writer): (impl AsyncRead + Send + Unpin + 'a, impl AsyncWrite + Send + Unpin + 'a),
) -> (Reader<'a>, Writer<'a>) {
    (Box::new(reader), Box::new(writer))
}
