import { once } from 'node:events';
import { request, STATUS_CODES, type IncomingMessage } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { codeOf, messageOf } from '../core/problems.ts';
import { PROGRAM_VERSION } from '../core/version.ts';
import { authorizationIn } from './authorization.ts';
import { hostOf, isSocks, portOf, type Proxy } from './proxy.ts';
import { quotable, unescaped } from './redact.ts';
import { mayPassByCode, mayPassByStatus } from './retry.ts';
import { isDistrust } from './trust.ts';

/** How a request travels through a proxy. Each way needs a pool of connections of its own. */
export type Way = {
  /** A stream for the request, without the target's TLS. */
  readonly open: (signal?: AbortSignal) => Promise<Socket>;
  /** What goes before the path, in the request's first line. */
  readonly prefix: string;
  readonly headers: Readonly<Record<string, string>>;
};

/** The proxy is at fault, and not the server behind it. */
export class ProxyError extends Error {
  readonly remedy: string;
  readonly status: number | undefined;
  readonly mayPass: boolean;

  constructor(message: string, facts: { remedy: string; mayPass: boolean; status?: number; cause?: unknown }) {
    super(message, { cause: facts.cause });
    this.remedy = facts.remedy;
    this.status = facts.status;
    this.mayPass = facts.mayPass;
  }
}

type Answer = { readonly statusCode?: number };
type Settings = { readonly timeoutMs: number; readonly proxyTls: () => ConnectionOptions };

/** The way to one origin through an HTTP, HTTPS or SOCKS5 proxy. */
export class Route {
  readonly #target: URL;
  readonly #proxy: Proxy;
  readonly #settings: Settings;
  readonly #tunnel: Way;
  readonly #forward: Way;
  #refusal: ProxyError | undefined;
  #isBypassed = false;

  constructor(target: URL, proxy: Proxy, settings: Settings) {
    this.#target = target;
    this.#proxy = proxy;
    this.#settings = settings;
    const login = authorizationIn(proxy.url);
    this.#tunnel = { open: (signal) => this.#tunnelOrBypass(signal), prefix: '', headers: {} };
    this.#forward = {
      open: (signal) => this.#throughProxy(() => Promise.resolve(), signal),
      prefix: target.origin,
      headers: login ? { 'proxy-authorization': login } : {},
    };
  }

  /** Many proxies tunnel only to port 443, and want plain HTTP handed to them as it is. */
  async send<T extends Answer>(attempt: (way: Way) => Promise<T>, discard: (answer: T) => void): Promise<T> {
    try {
      if (!this.#refusal) return await attempt(this.#tunnel);
    } catch (error) {
      if (!this.#mayForwardAfter(error)) throw error;
      this.#refusal = error;
    }
    const answer = await attempt(this.#forward);
    const { statusCode = 0 } = answer;
    const isRefusedAgain = statusCode === 403 && this.#refusal.status === 403;
    if (statusCode !== 407 && !isRefusedAgain) return answer;
    discard(answer);
    throw this.#answered(statusCode);
  }

  #mayForwardAfter(error: unknown): error is ProxyError {
    if (!(error instanceof ProxyError) || this.#target.protocol !== 'http:' || isSocks(this.#proxy)) return false;
    const { status, cause } = error;
    return status === undefined ? codeOf(cause) === 'ECONNRESET' : status !== 407 && !mayPassByStatus(status);
  }

  async #tunnelOrBypass(signal: AbortSignal | undefined): Promise<Socket> {
    const direct = (): Promise<Socket> =>
      this.#prepare(connect(addressOf(this.#target)), (socket) => once(socket, 'connect'), signal);
    if (this.#isBypassed) return direct();
    try {
      return await this.#throughProxy((socket) => this.#askForTunnel(socket), signal);
    } catch (error) {
      const socket = this.#proxy.isOptional && !signal?.aborted ? await direct().catch(() => undefined) : undefined;
      if (!socket) throw error;
      this.#isBypassed = true;
      return socket;
    }
  }

  async #throughProxy(ask: (socket: Socket) => Promise<void>, signal: AbortSignal | undefined): Promise<Socket> {
    const address = addressOf(this.#proxy.url);
    const isSecure = this.#proxy.url.protocol === 'https:';
    const servername = isIP(address.host) ? undefined : address.host;
    const socket = isSecure ? connectTls({ ...this.#settings.proxyTls(), ...address, servername }) : connect(address);
    const greet = (): Promise<void> => once(socket, isSecure ? 'secureConnect' : 'connect').then(() => ask(socket));
    try {
      return await this.#prepare(socket, greet, signal);
    } catch (error) {
      throw error instanceof ProxyError ? error : this.#failed(error);
    }
  }

  /** The request's own limits count only once it has a connection. */
  async #prepare(socket: Socket, work: (socket: Socket) => Promise<unknown>, signal?: AbortSignal): Promise<Socket> {
    const { timeoutMs } = this.#settings;
    const abort = (): void => void socket.destroy(new Error('aborted'));
    const timer = setTimeout(() => socket.destroy(new Silence(`no answer for ${timeoutMs / 1000} s`)), timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      await new Promise((resolve, reject) => void work(socket.on('error', reject)).then(resolve, reject));
      return socket.setNoDelay().setKeepAlive(true, 30_000);
    } catch (error) {
      socket.destroy();
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  async #askForTunnel(socket: Socket): Promise<void> {
    if (isSocks(this.#proxy)) return askSocks(socket, this.#proxy.url, this.#target);
    const host = `${this.#target.hostname}:${portOf(this.#target)}`;
    const headers = {
      host,
      connection: 'keep-alive',
      'user-agent': `bindata/${PROGRAM_VERSION}`,
      ...this.#forward.headers,
    };
    const asking = request({ method: 'CONNECT', path: host, headers, createConnection: () => socket }).end();
    const [{ statusCode = 0 }] = (await once(asking, 'connect')) as [IncomingMessage];
    if (statusCode < 200 || statusCode > 299) throw this.#answered(statusCode);
  }

  get #name(): string {
    return `the proxy ${this.#proxy.url.protocol}//${this.#proxy.url.host}`;
  }

  get #wayAround(): string {
    const { setting } = this.#proxy;
    return /_proxy$/i.test(setting) ? `list ${hostOf(this.#target)} in NO_PROXY` : `remove ${setting}`;
  }

  #answered(status: number): ProxyError {
    const remedy =
      status === 407
        ? `Put the proxy's login into ${this.#proxy.setting}, as in http://USER:PASSWORD@HOST:PORT.`
        : `Have the proxy let you through to ${this.#target.host}, or ${this.#wayAround}.`;
    const message = `${this.#name} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
    return new ProxyError(message, { remedy, status, mayPass: mayPassByStatus(status) });
  }

  #failed(cause: unknown): ProxyError {
    const remedy = isDistrust(cause)
      ? `Check the proxy's name in ${this.#proxy.setting}. If it has a private CA, name that in SSL_CERT_FILE.`
      : `Check the proxy and ${this.#proxy.setting}, or ${this.#wayAround}.`;
    const reason = quotable(messageOf(cause), []);
    const message = cause instanceof Silence ? `${reason} from ${this.#name}` : `${this.#name} failed: ${reason}`;
    return new ProxyError(message, {
      remedy,
      cause,
      mayPass: cause instanceof Silence || mayPassByCode(codeOf(cause)),
    });
  }
}

class Silence extends Error {}

const addressOf = (url: URL): { host: string; port: number } => ({ host: hostOf(url), port: portOf(url) });

/** As in Go, the proxy looks up the name, also with the scheme `socks5`. */
async function askSocks(socket: Socket, proxy: URL, target: URL): Promise<void> {
  const { Socks5Client } = await import('./socks.js');
  const client = new Socks5Client(socket, { username: unescaped(proxy.username), password: unescaped(proxy.password) });
  await new Promise((resolve, reject) => {
    client.on('connected', resolve).on('error', reject);
    client.on('close', () => reject(new Error('it closed the connection')));
    client.on('authenticated', () => client.connect(hostOf(target), portOf(target)));
    client.handshake();
  });
}
