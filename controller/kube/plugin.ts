import { dirname, resolve } from 'node:path';
import { isObject, parseJson, stringifyJson, type JsonObject } from '../../core/json/json.ts';
import { fields, text, type Viewed } from '../../core/json/view.ts';
import { InputError, UnreachableError } from '../../core/problems.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { runProgram } from '../../io/exec.ts';
import { bytesAt, type Connection, type Plugin } from './kubeconfig.ts';

const CONFIG_EXTENSION = 'client.authentication.k8s.io/exec';

const execCredentialView = fields({
  status: fields({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text }),
});

export type Issued = Viewed<typeof execCredentialView>['status'];

/** Runs a credential plugin, such as those of the cloud providers. */
export async function runPlugin(plugin: Plugin, connection: Connection): Promise<Issued> {
  const { command, args, installHint, interactiveMode } = plugin;
  const { file } = connection.user;
  if (!command) throw new InputError({ file, message: '"exec" has no command', remedy: 'Add it.' });
  const failure = (cause: string): UnreachableError =>
    new UnreachableError({
      file,
      message: `the credential plugin ${command} failed: ${cause}`,
      remedy: installHint || 'Check that kubectl can log in with this kubeconfig.',
    });
  const interactive = process.stdin.isTTY === true && interactiveMode !== 'Never';
  const result = await runProgram(/[/\\]/.test(command) ? resolve(dirname(file), command) : command, args, {
    env: environmentOf(plugin, connection, interactive),
    inherit: { stdin: interactive, stderr: true },
  });
  if (result.outcome !== 'done') throw failure(result.reason);
  const issued = issuedIn(result.stdout.toString());
  if (!issued) throw failure('it printed no JSON');
  if (!issued.token && !(issued.clientCertificateData && issued.clientKeyData)) {
    throw failure('it gave neither a token nor a certificate with its key');
  }
  return issued;
}

/** kubectl takes YAML too. A parser's own message would quote the credential. */
function issuedIn(output: string): Issued | undefined {
  try {
    const credential = output.trimStart().startsWith('{') ? parseJson(output) : parseYaml(output, '')[0]?.value;
    return isObject(credential) ? execCredentialView(credential).status : undefined;
  } catch {
    return undefined;
  }
}

function environmentOf(plugin: Plugin, connection: Connection, interactive: boolean): NodeJS.ProcessEnv {
  const cluster = plugin.provideClusterInfo ? clusterInfoOf(connection) : undefined;
  const request = { apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec: { interactive, cluster } };
  const own = Object.fromEntries(plugin.env.map(({ name, value = '' }) => [name, value]));
  return { ...process.env, ...own, KUBERNETES_EXEC_INFO: stringifyJson(request) };
}

/** The server is passed as it is written, since plugins look up their logins by it. */
function clusterInfoOf({ cluster }: Connection): JsonObject {
  const { values } = cluster;
  return {
    server: values.server,
    'tls-server-name': values['tls-server-name'] || undefined,
    'insecure-skip-tls-verify': values['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': bytesAt(cluster, 'certificate-authority')?.toString('base64'),
    'proxy-url': values['proxy-url'] || undefined,
    'disable-compression': values['disable-compression'] || undefined,
    config: values.extensions.find(({ name }) => name === CONFIG_EXTENSION)?.extension ?? null,
  };
}
