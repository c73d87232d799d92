// Only the handshake is taken, so that the controller does not load the rest of the package.
export { Socks5Client } from 'undici/lib/core/socks5-client.js';
