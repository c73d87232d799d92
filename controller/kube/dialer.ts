import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { isIP, type Socket } from 'node:net';
import { checkServerIdentity, connect, type ConnectionOptions, type SecureContext } from 'node:tls';
import { memoized } from '../../core/memoized.ts';
import { InputError, messageOf } from '../../core/problems.ts';
import { hostOf, parseProxy, proxyFor } from '../../io/proxy.ts';
import { Route, type Way } from '../../io/route.ts';
import { certificatesIn, trustingAlso, trustingOnly } from '../../io/trust.ts';
import type { Identity } from './credentials.ts';
import { bytesAt, type Connection } from './kubeconfig.ts';

export type Call = {
  readonly method: string;
  readonly url: URL;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string | Uint8Array;
  readonly identity: Identity;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
};

/** Node hands a request's options to the agent that connects for it, `abandon` among them. */
type Options = ConnectionOptions & { readonly abandon?: AbortSignal };

const POOL = { keepAlive: true, noDelay: true };
/** The server's warnings come as headers, and can exceed Node's limit. */
const MAX_HEADER_BYTES = 2 ** 20;

/** The connections to one API server: its proxy, the CAs to trust, and our certificate. */
export class Dialer {
  readonly #connection: Connection;
  readonly #isSecure: boolean;
  readonly #authorities: readonly string[];
  readonly #rejectUnauthorized: boolean;
  readonly #route: Route | undefined;
  readonly #direct: http.Agent;
  readonly #agentOf = memoized((way: Way) => agentOver(way, this.#isSecure));
  #latest: (Pick<Identity, 'cert' | 'key'> & { readonly trust: SecureContext }) | undefined;

  constructor(connection: Connection, timeoutMs: number) {
    const { server, cluster } = connection;
    const rejectUnauthorized = cluster.values['insecure-skip-tls-verify'] !== true;
    this.#connection = connection;
    this.#isSecure = server.protocol === 'https:';
    this.#rejectUnauthorized = rejectUnauthorized;
    this.#authorities = this.#isSecure && rejectUnauthorized ? authoritiesOf(connection) : [];
    this.#direct = this.#isSecure ? new https.Agent(POOL) : new http.Agent(POOL);
    const named = cluster.values['proxy-url'];
    const proxy = named ? parseProxy(named, 'proxy-url', cluster.file) : proxyFor(server);
    const proxyTrust = memoized((client: Pick<Identity, 'cert' | 'key'>) =>
      trustingAlso(this.#authorities, { cert: client.cert, key: client.key }),
    );
    const nobody = {};
    // kubectl meets an HTTPS proxy with the cluster's settings.
    const proxyTls = (): ConnectionOptions => ({
      secureContext: proxyTrust(this.#latest ?? nobody),
      rejectUnauthorized,
    });
    this.#route = proxy && new Route(server, proxy, { timeoutMs, proxyTls });
  }

  send(call: Call): Promise<IncomingMessage> {
    if (!this.#route) return this.#exchange(call);
    return this.#route.send(
      (way) => this.#exchange(call, way),
      (incoming) => incoming.destroy(),
    );
  }

  #exchange({ method, url, headers, body, identity, timeoutMs, signal }: Call, way?: Way): Promise<IncomingMessage> {
    signal?.throwIfAborted();
    const options: Options & https.RequestOptions = {
      ...(this.#isSecure ? this.#tlsFor(identity) : {}),
      agent: way ? this.#agentOf(way) : this.#direct,
      abandon: signal,
      method,
      path: (way?.prefix ?? '') + url.pathname + url.search,
      headers: { ...headers, ...way?.headers },
      timeout: timeoutMs,
      maxHeaderSize: MAX_HEADER_BYTES,
    };
    const outgoing = (this.#isSecure ? https : http).request(url, options);
    const abort = (): void => void outgoing.destroy(new Error('aborted'));
    signal?.addEventListener('abort', abort);
    outgoing.on('close', () => signal?.removeEventListener('abort', abort));
    outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer in ${timeoutMs / 1000} s`)));
    // Together with a body of text, Node would encode the bytes of an impersonated name a second time.
    const bytes = typeof body === 'string' && 'impersonate-user' in headers ? Buffer.from(body) : body;
    return new Promise((resolve, reject) => outgoing.on('response', resolve).on('error', reject).end(bytes));
  }

  #tlsFor({ cert, key }: Identity): ConnectionOptions {
    const { server, cluster } = this.#connection;
    const name = cluster.values['tls-server-name'] || hostOf(server);
    const isSame = this.#latest && this.#latest.cert === cert && this.#latest.key === key;
    if (!this.#latest || !isSame) this.#latest = { cert, key, trust: this.#trustWith({ cert, key }) };
    return {
      secureContext: this.#latest.trust,
      // The agent keeps connections apart by this, so a new certificate is used at once.
      cert,
      servername: isIP(name) ? '' : name,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
      rejectUnauthorized: this.#rejectUnauthorized,
    };
  }

  #trustWith(client: Pick<Identity, 'cert' | 'key'>): SecureContext {
    const usesMachine = this.#rejectUnauthorized && this.#authorities.length === 0;
    try {
      return usesMachine ? trustingAlso([], client) : trustingOnly(this.#authorities, client);
    } catch (error) {
      throw new InputError({
        file: this.#connection.user.file,
        message: `the client certificate cannot be used: ${messageOf(error)}`,
        remedy: 'Give a certificate and its own key, both in PEM and without a passphrase.',
      });
    }
  }
}

/** A CA that cannot be read must not leave the machine's CAs trusted in its place. */
function authoritiesOf({ cluster }: Connection): string[] {
  const pem = bytesAt(cluster, 'certificate-authority');
  const authorities = certificatesIn(pem);
  if (!pem || authorities.length > 0) return authorities;
  const remedy = 'Give the CA in PEM. In "certificate-authority-data", encode that in base64.';
  throw new InputError({ file: cluster.file, message: '"certificate-authority" holds no certificate', remedy });
}

function agentOver(way: Way, isSecure: boolean): http.Agent {
  const createConnection = (options: Options, done: (error: unknown, socket?: Socket) => void): void =>
    void way
      .open(options.abandon)
      .then((socket) => (isSecure ? connect({ ...options, socket }) : socket))
      .then((socket) => done(null, socket), done);
  return Object.assign(isSecure ? new https.Agent(POOL) : new http.Agent(POOL), { createConnection });
}
