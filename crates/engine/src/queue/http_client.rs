//! The HTTP client of every AWS call. The SDK's own can't be used, since its TLS is aws-lc.

use aws_sdk_sqs::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Builder, Connector};

pub(super) fn http_client(proxy: ProxyConfig) -> SharedHttpClient {
    // Only a connector takes a proxy. The SDK leaves this method out of its docs, but builds its own client with
    // it, and the documented `http_client_fn` would keep no connection from one call to the next.
    Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(proxy.clone());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).build()
    })
}
