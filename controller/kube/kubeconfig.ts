import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import {
  anything,
  fields,
  flag,
  listOf,
  mapping,
  optional,
  text,
  texts,
  withDefault,
  type Viewed,
} from '../../core/json/view.ts';
import { unique } from '../../core/lists.ts';
import { InputError, messageOf, suggest } from '../../core/problems.ts';
import { decodeText } from '../../core/yaml/text.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { homeFolder } from '../../io/user-folders.ts';

export type ClusterChoice = { readonly kubeconfig?: string; readonly context?: string };

const clusterView = fields({
  server: withDefault(text, ''),
  'proxy-url': text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'disable-compression': flag,
  extensions: listOf(fields({ name: text, extension: anything })),
});

const pluginView = fields({
  apiVersion: text,
  command: text,
  args: texts,
  env: listOf(fields({ name: withDefault(text, ''), value: text })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});

const userView = fields({
  token: text,
  tokenFile: text,
  username: text,
  password: withDefault(text, ''),
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  'auth-provider': fields({ config: fields({ 'id-token': text }) }),
  exec: optional(pluginView),
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': mapping,
});

const kubeconfigView = fields({
  'current-context': text,
  contexts: listOf(fields({ name: text, context: fields({ cluster: withDefault(text, ''), user: text }) })),
  clusters: listOf(fields({ name: text, cluster: clusterView })),
  users: listOf(fields({ name: text, user: userView })),
});

export type User = Viewed<typeof userView>;
export type Plugin = Viewed<typeof pluginView>;

/** A `cluster` or `user` of a kubeconfig. Its paths are relative to the file that it came from. */
export type Section<Values> = { readonly file: string; readonly values: Values };

export type Connection = {
  readonly server: URL;
  /** What the kubeconfig calls the cluster and the context. A Pod has neither. */
  readonly names?: { readonly cluster: string; readonly context: string };
  readonly cluster: Section<Viewed<typeof clusterView>>;
  readonly user: Section<User>;
};

type Loaded = Viewed<typeof kubeconfigView> & { readonly file: string };

const POD_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Chooses as kubectl does: the flag, then KUBECONFIG, then ~/.kube/config, then the Pod's own account. */
export function loadConnection(choice: ClusterChoice, env: NodeJS.ProcessEnv = process.env): Connection {
  const listed = env['KUBECONFIG']?.split(delimiter).filter(Boolean) ?? [];
  const candidates = listed.length > 0 ? listed : [join(homeFolder(env), '.kube', 'config')];
  const files = choice.kubeconfig === undefined ? candidates.filter((file) => existsSync(file)) : [choice.kubeconfig];
  const loaded = files.map(load);
  const isChosen = [listed[0], choice.kubeconfig, choice.context].some((given) => given !== undefined);
  const pod = isChosen || loaded.some(({ clusters }) => clusters.length > 0) ? undefined : fromPod(env);
  if (pod) return pod;
  if (loaded.length > 0) return fromFiles(loaded, choice.context);
  throw new InputError({
    message: `no kubeconfig at ${candidates.join(' or ')}`,
    remedy: 'Set KUBECONFIG, or pass --kubeconfig.',
  });
}

function load(file: string): Loaded {
  const bytes = read(file, { file, remedy: 'Correct --kubeconfig or KUBECONFIG.' });
  return { file, ...kubeconfigView(parseYaml(decodeText(bytes, file), file, () => {})[0]?.value) };
}

function read(path: string, problem: { file: string; remedy: string }): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new InputError({ ...problem, message: messageOf(error) });
  }
}

function fromFiles(loaded: readonly Loaded[], chosen: string | undefined): Connection {
  const name = chosen ?? loaded.map((config) => config['current-context']).find(Boolean);
  if (name === undefined) {
    const remedy = 'Pass --context, or run "kubectl config use-context".';
    throw new InputError({ file: loaded[0]?.file, message: 'no current context', remedy });
  }
  const context = sectionOf(loaded, 'context', name, ({ contexts }) => contexts);
  const { cluster: clusterName, user: userName } = context.values;
  const cluster = sectionOf(loaded, 'cluster', clusterName, ({ clusters }) => clusters);
  const address = cluster.values.server;
  // Plain HTTP, as to "kubectl proxy", needs no login, and kubectl does not miss one.
  const isListed = loaded.some(({ users }) => users.some((user) => user.name === userName));
  const user =
    userName && (isListed || !/^http:/i.test(address))
      ? sectionOf(loaded, 'user', userName, ({ users }) => users)
      : { file: context.file, values: userView({}) };
  const server = /^https?:\/\//i.test(address) ? address : `${schemeFor(cluster.values, user.values)}://${address}`;
  if (!URL.canParse(server)) {
    const message = `the server of context "${name}" is not a URL`;
    throw new InputError({ file: cluster.file, message, remedy: 'Write it as https://HOST:PORT.' });
  }
  return { server: new URL(server), names: { cluster: clusterName, context: name }, cluster, user };
}

/** kubectl takes a server without a scheme for plain HTTP. With a CA or a login, HTTPS is what was meant. */
function schemeFor(cluster: Connection['cluster']['values'], user: User): string {
  const { 'certificate-authority': file, 'certificate-authority-data': data } = cluster;
  const logins = [user.token, user.tokenFile, user.username, user.exec, user['auth-provider'].config['id-token']];
  const certificates = [file, data, user['client-certificate'], user['client-certificate-data']];
  return [...logins, ...certificates, cluster['insecure-skip-tls-verify']].some(Boolean) ? 'https' : 'http';
}

/** The first file that has the name wins. */
function sectionOf<Type extends string, Entry extends Record<Type, unknown> & { readonly name?: string }>(
  loaded: readonly Loaded[],
  type: Type,
  name: string,
  entriesIn: (config: Loaded) => readonly Entry[],
): Section<Entry[Type]> {
  const entries = loaded.flatMap((config) => entriesIn(config).map((entry) => ({ file: config.file, entry })));
  const found = entries.find(({ entry }) => entry.name === name);
  if (found) return { file: found.file, values: found.entry[type] };
  const names = unique(entries.flatMap(({ entry }) => entry.name ?? []));
  const remedy = names.length > 0 ? suggest(name, names) : `Add the ${type} to the kubeconfig.`;
  throw new InputError({ file: loaded[0]?.file, message: `no ${type} named "${name}"`, remedy });
}

function fromPod(env: NodeJS.ProcessEnv): Connection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host) return undefined;
  const file = join(POD_ACCOUNT, 'token');
  return {
    server: new URL(`https://${host.includes(':') ? `[${host}]` : host}:${port}`),
    cluster: { file, values: clusterView({ 'certificate-authority': 'ca.crt' }) },
    user: { file, values: userView({ tokenFile: 'token' }) },
  };
}

/** The content of `<key>-data`, or else of the file that `<key>` names. */
export function bytesAt<Key extends string>(
  { file, values }: Section<NoInfer<Partial<Record<Key | `${Key}-data`, string>>>>,
  key: Key,
): Buffer | undefined {
  const inline = values[`${key}-data`];
  if (inline) return Buffer.from(inline, 'base64');
  const path = values[key];
  return path ? read(resolve(dirname(file), path), { file, remedy: `Correct "${key}".` }) : undefined;
}
