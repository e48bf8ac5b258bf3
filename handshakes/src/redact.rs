//! Taking secrets, and the tabs that the client never worked in, out of a recording.

use debugspec_harness::secrets::{Origin, Redactor};
use debugspec_harness::wire::traffic::Side;

use crate::{Content, Entry, Header, Recording};

impl Recording {
    pub fn redact(&mut self) {
        let redactor = self.secrets();
        header(&redactor, &mut self.header);
        self.entries.iter_mut().enumerate().for_each(|(position, it)| entry(&redactor, position, it));
    }

    /// Keeps the secrets of this recording out of all that the process prints and writes from now on.
    pub fn register_secrets(&self) {
        self.secrets().register();
    }

    fn secrets(&self) -> Redactor {
        let mut redactor = Redactor::default();
        self.entries.iter().enumerate().for_each(|(position, entry)| learn(&mut redactor, position, entry));
        redactor.settle(true);
        redactor
    }
}

pub(crate) fn learn(redactor: &mut Redactor, position: usize, entry: &Entry) {
    let origin = |connection: &u32, from| Origin { position, connection: *connection, from };
    match &entry.content {
        Content::Send { connection, message } => redactor.learn_message(origin(connection, Side::Client), message),
        Content::Receive { connection, message } => redactor.learn_message(origin(connection, Side::Server), message),
        Content::Http(http) => redactor.learn_http(&http.path, &http.body),
        Content::Open { connection, path, .. } => redactor.learn_socket(*connection, path),
        Content::Step(_) | Content::Close { .. } => {}
    }
}

pub(crate) fn entry(redactor: &Redactor, position: usize, entry: &mut Entry) {
    let origin = |connection: &u32, from| Origin { position, connection: *connection, from };
    match &mut entry.content {
        Content::Send { connection, message } => redactor.message(origin(connection, Side::Client), message),
        Content::Receive { connection, message } => redactor.message(origin(connection, Side::Server), message),
        Content::Http(http) => {
            redactor.text(&mut http.path);
            redactor.http_body(&mut http.body);
        }
        Content::Open { path, .. } => redactor.text(path),
        Content::Step(_) | Content::Close { .. } => {}
    }
}

pub(crate) fn header(redactor: &Redactor, header: &mut Header) {
    header.finding.iter_mut().for_each(|finding| redactor.text(&mut finding.message));
}
