import { entriesOf } from '../../core/json/json.ts';
import { texts } from '../../core/json/view.ts';
import { InputError } from '../../core/problems.ts';
import { basicAuthorization } from '../../io/authorization.ts';
import { isLoopback } from '../../io/proxy.ts';
import { bytesAt, type Connection, type Section, type User } from './kubeconfig.ts';

export type Identity = {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly cert?: string;
  readonly key?: string;
  readonly expires: number;
};

/** The kubelet replaces a Pod's token long before it expires, so once a minute is soon enough. */
const REREAD_MS = 60_000;

/** Who we are to the API server. Read again when it expires or is refused. */
export class Credentials {
  readonly #connection: Connection;
  #identity: Promise<Identity> | undefined;
  #known: Identity | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async current(): Promise<Identity> {
    if (this.#known && Date.now() >= this.#known.expires) this.forget();
    try {
      return (this.#known = await (this.#identity ??= identityOf(this.#connection)));
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  /** Many requests may be refused together, and a plugin that asks a person should ask only once. */
  forget(refused: Identity | undefined = this.#known): void {
    if (refused !== this.#known) return;
    this.#identity = undefined;
    this.#known = undefined;
  }
}

/** As in kubectl, a plugin runs only if the kubeconfig has no login of its own. */
async function identityOf(connection: Connection): Promise<Identity> {
  const { server, user } = connection;
  const headers = impersonation(user);
  if (server.protocol === 'http:' && !isLoopback(server)) return { headers, expires: Infinity };
  const { exec: plugin } = user.values;
  const login = authorization(user);
  const pair = keyPairOf(user);
  if (!plugin || login || pair) return { headers: { ...headers, ...login }, ...pair, expires: Date.now() + REREAD_MS };

  const issued = await (await import('./plugin.ts')).runPlugin(plugin, connection);
  return {
    headers: { ...headers, ...bearer(issued.token) },
    cert: issued.clientCertificateData || undefined,
    key: issued.clientKeyData || undefined,
    expires: Date.parse(issued.expirationTimestamp ?? '') || Infinity,
  };
}

const bearer = (token: string | undefined): Identity['headers'] | undefined =>
  token ? { authorization: `Bearer ${token}` } : undefined;

function authorization(user: Section<User>): Identity['headers'] | undefined {
  const { username, password, 'auth-provider': provider } = user.values;
  const basic = username ? { authorization: basicAuthorization(username, password) } : undefined;
  return bearer(tokenOf(user)) ?? basic ?? bearer(provider.config['id-token']);
}

/** The file is the fresher of the two, and `token` stands in while that cannot be read. */
function tokenOf(user: Section<User>): string | undefined {
  const { token } = user.values;
  try {
    return bytesAt(user, 'tokenFile')?.toString().trim() || token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function keyPairOf(user: Section<User>): Pick<Identity, 'cert' | 'key'> | undefined {
  const cert = bytesAt(user, 'client-certificate')?.toString();
  const key = cert && bytesAt(user, 'client-key')?.toString();
  if (!cert || key) return cert ? { cert, key } : undefined;
  const remedy = 'Add "client-key" or "client-key-data".';
  throw new InputError({ file: user.file, message: 'the client certificate has no key', remedy });
}

/** Node sends each character of a header as one byte, and the server reads UTF-8. */
const asBytes = (value: string): string => Buffer.from(value).toString('latin1');

function extraHeader(key: string): string {
  const escaped = (byte: string): string => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `impersonate-extra-${asBytes(key).replace(/[^\w!#$&'*+.^`|~-]/g, escaped)}`;
}

function impersonation({ file, values }: Section<User>): Identity['headers'] {
  const details: (readonly [string, readonly string[]])[] = [
    ['impersonate-uid', values['as-uid'] ? [values['as-uid']] : []],
    ['impersonate-group', values['as-groups']],
    ...entriesOf(values['as-user-extra']).map(([key, list]) => [extraHeader(key), texts(list)] as const),
  ];
  const given = details.filter(([, list]) => list.length > 0).map(([name, list]) => [name, list.map(asBytes)] as const);
  if (values.as) return { 'impersonate-user': asBytes(values.as), ...Object.fromEntries(given) };
  if (given.length === 0) return {};
  // To go on would be to act with other rights than the kubeconfig means to give.
  const message = '"as-uid", "as-groups" and "as-user-extra" need a user to impersonate';
  throw new InputError({ file, message, remedy: 'Add "as", or remove them.' });
}
