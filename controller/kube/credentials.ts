import { dirname, resolve } from 'node:path';
import { parseJson, stringifyJson } from '../../core/json/json.ts';
import { fields, text, type Viewed } from '../../core/json/view.ts';
import { InputError, UnreachableError } from '../../core/problems.ts';
import { basicAuthorization } from '../../io/authorization.ts';
import { bytesAt, type Connection, type Plugin, type User } from './kubeconfig.ts';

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

const execCredentialView = fields({
  status: fields({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text }),
});

type Issued = Partial<Viewed<typeof execCredentialView>['status']>;

async function identityOf(connection: Connection): Promise<Identity> {
  const { user } = connection;
  const { exec: plugin, 'auth-provider': provider } = user.values;
  const issued = plugin ? await runPlugin(plugin, connection) : {};
  const token =
    bytesAt(user, 'tokenFile')?.toString().trim() ?? user.values.token ?? issued.token ?? provider.config['id-token'];
  return {
    headers: { ...authorization(token, user.values), ...impersonation(user.values) },
    cert: bytesAt(user, 'client-certificate') ?? issued.clientCertificateData,
    key: bytesAt(user, 'client-key') ?? issued.clientKeyData,
    expires: plugin ? Date.parse(issued.expirationTimestamp ?? '') || Infinity : Date.now() + REREAD_MS,
  };
}

function authorization(token: string | undefined, { username, password }: User): Identity['headers'] {
  if (token) return { authorization: `Bearer ${token}` };
  return username ? { authorization: basicAuthorization(username, password) } : {};
}

function impersonation(user: User): Identity['headers'] {
  return user.as ? { 'impersonate-user': user.as, 'impersonate-group': [...user['as-groups']] } : {};
}

/** Runs a credential plugin, such as those of the cloud providers. */
async function runPlugin(plugin: Plugin, connection: Connection): Promise<Issued> {
  const { command, args, installHint, interactiveMode } = plugin;
  const { file } = connection.user;
  if (!command) throw new InputError({ file, message: '"exec" has no command', remedy: 'Add it.' });
  const failure = (cause: string): UnreachableError =>
    new UnreachableError({
      file,
      message: `the credential plugin ${command} failed: ${cause}`,
      remedy: installHint ?? 'Check that kubectl can log in with this kubeconfig.',
    });
  const interactive = process.stdin.isTTY === true && interactiveMode !== 'Never';
  const { runProgram } = await import('../../io/exec.ts');
  const result = await runProgram(/[/\\]/.test(command) ? resolve(dirname(file), command) : command, args, {
    env: environmentOf(plugin, connection, interactive),
    inherit: { stdin: interactive, stderr: true },
  });
  if (result.outcome !== 'done') throw failure(result.reason);
  try {
    return execCredentialView(parseJson(result.stdout.toString())).status;
  } catch {
    // The parser's own message would quote the credential.
    throw failure('it printed no JSON');
  }
}

function environmentOf(plugin: Plugin, { server, cluster }: Connection, interactive: boolean): NodeJS.ProcessEnv {
  const ca = bytesAt(cluster, 'certificate-authority')?.toString('base64');
  const about = plugin.provideClusterInfo ? { server: server.href, 'certificate-authority-data': ca } : undefined;
  const request = { apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec: { interactive, cluster: about } };
  const own = Object.fromEntries(plugin.env.map(({ name, value }) => [name, value]));
  return { ...process.env, KUBERNETES_EXEC_INFO: stringifyJson(request), ...own };
}
