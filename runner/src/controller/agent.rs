//! How a front gets from a client's id to that client's state.

use std::any::Any;
use std::rc::Rc;

use super::{Client, ClientId, Controller, Observer};

/// A client with its engine at hand, for the length of one command or event. Each front adds its own methods.
pub struct Agent<'a, S> {
    pub controller: &'a Controller,
    pub client: Rc<Client>,
    /// The client's observer, as the front made it.
    pub session: Rc<S>,
}

impl<'a, S: Observer> Agent<'a, S> {
    /// `None` once the client has been detached, or if it is another front's.
    pub fn new(controller: &'a Controller, id: ClientId) -> Option<Self> {
        let client = controller.clients.borrow().get(&id)?.clone();
        let observer: Rc<dyn Any> = client.observer.clone();
        Some(Self { controller, client, session: observer.downcast().ok()? })
    }

    /// Every client of this front.
    pub fn all(controller: &'a Controller) -> impl Iterator<Item = Self> {
        controller.clients().into_iter().filter_map(move |client| Self::new(controller, client.id))
    }
}
