import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import {
  objectAt,
  objectsAt,
  parseJson,
  stringAt,
  stringifyJson,
  stringsAt,
  type JsonObject,
} from '../../core/json/json.ts';
import { InputError, messageOf, UnreachableError } from '../../core/problems.ts';
import { bytesAt, type Connection } from './kubeconfig.ts';

export type Identity = {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly cert?: string | Buffer;
  readonly key?: string | Buffer;
  readonly expires: number;
};

/** The kubelet replaces a Pod's token long before it expires, so once a minute is soon enough. */
const REREAD_MS = 60_000;

/** Who we are to the API server. Read again when it expires or is refused. */
export class Credentials {
  readonly #connection: Connection;
  #identity: Promise<Identity> | undefined;
  #expires = Infinity;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async current(): Promise<Identity> {
    if (Date.now() >= this.#expires) this.forget();
    try {
      const identity = await (this.#identity ??= identityOf(this.#connection));
      this.#expires = identity.expires;
      return identity;
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  forget(): void {
    this.#identity = undefined;
    this.#expires = Infinity;
  }
}

async function identityOf(connection: Connection): Promise<Identity> {
  const { user } = connection;
  const plugin = objectAt(user.values, 'exec');
  const issued = plugin && (await runPlugin(plugin, connection));
  const token =
    bytesAt(user, 'tokenFile')?.toString().trim() ??
    stringAt(user.values, 'token') ??
    stringAt(issued, 'token') ??
    stringAt(user.values, 'auth-provider', 'config', 'id-token');
  const expiry = Date.parse(stringAt(issued, 'expirationTimestamp') ?? '') || Infinity;
  return {
    headers: { ...authorization(token, user.values), ...impersonation(user.values) },
    cert: bytesAt(user, 'client-certificate') ?? stringAt(issued, 'clientCertificateData'),
    key: bytesAt(user, 'client-key') ?? stringAt(issued, 'clientKeyData'),
    expires: issued ? expiry : Date.now() + REREAD_MS,
  };
}

function authorization(token: string | undefined, user: JsonObject): Identity['headers'] {
  if (token) return { authorization: `Bearer ${token}` };
  const name = stringAt(user, 'username');
  const pair = `${name}:${stringAt(user, 'password') ?? ''}`;
  return name ? { authorization: `Basic ${Buffer.from(pair).toString('base64')}` } : {};
}

function impersonation(user: JsonObject): Identity['headers'] {
  const name = stringAt(user, 'as');
  return name ? { 'impersonate-user': name, 'impersonate-group': stringsAt(user, 'as-groups') } : {};
}

/** Runs a credential plugin, such as those of the cloud providers, and gives the status of its ExecCredential. */
async function runPlugin(plugin: JsonObject, { server, cluster, user }: Connection): Promise<JsonObject> {
  const command = stringAt(plugin, 'command');
  if (!command) throw new InputError({ file: user.file, message: '"exec" has no command', remedy: 'Add it.' });
  const interactive = process.stdin.isTTY === true && plugin['interactiveMode'] !== 'Never';
  const ca = bytesAt(cluster, 'certificate-authority')?.toString('base64');
  const about = plugin['provideClusterInfo'] ? { server: server.href, 'certificate-authority-data': ca } : undefined;
  const request = { apiVersion: plugin['apiVersion'], kind: 'ExecCredential', spec: { interactive, cluster: about } };
  const env: NodeJS.ProcessEnv = { ...process.env, KUBERNETES_EXEC_INFO: stringifyJson(request) };
  for (const variable of objectsAt(plugin, 'env')) env[stringAt(variable, 'name') ?? ''] = stringAt(variable, 'value');

  const program = /[/\\]/.test(command) ? resolve(dirname(user.file), command) : command;
  const failure = (cause: string): UnreachableError =>
    new UnreachableError({
      file: user.file,
      message: `the credential plugin ${command} failed: ${cause}`,
      remedy: stringAt(plugin, 'installHint') ?? 'Check that kubectl can log in with this kubeconfig.',
    });
  const child = spawn(program, stringsAt(plugin, 'args'), {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    throw failure(messageOf(error));
  });
  if (child.exitCode !== 0) throw failure(`exit code ${child.exitCode ?? child.signalCode}`);
  try {
    return objectAt(parseJson(output), 'status') ?? {};
  } catch {
    // The parser's own message would quote the credential.
    throw failure('it printed no JSON');
  }
}
