import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { at, objectAt, objectsAt, stringAt, type Json, type JsonObject } from '../../core/json/json.ts';
import { unique } from '../../core/lists.ts';
import { InputError, messageOf, suggest } from '../../core/problems.ts';
import { decodeText } from '../../core/yaml/text.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';

export type ClusterChoice = { readonly kubeconfig?: string; readonly context?: string };

/** A `cluster` or `user` of a kubeconfig. Its paths are relative to the file that it came from. */
export type Section = { readonly file: string; readonly values: JsonObject };

export type Connection = { readonly server: URL; readonly cluster: Section; readonly user: Section };

type Loaded = { readonly file: string; readonly config: Json };

const POD_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Chooses as kubectl does: the flag, then KUBECONFIG, then ~/.kube/config, then the Pod's own account. */
export function loadConnection(choice: ClusterChoice, env: NodeJS.ProcessEnv = process.env): Connection {
  const listed = env['KUBECONFIG']?.split(delimiter).filter(Boolean) ?? [];
  const candidates = listed.length > 0 ? listed : [join(env['HOME'] ?? homedir(), '.kube', 'config')];
  const files = choice.kubeconfig === undefined ? candidates.filter((file) => existsSync(file)) : [choice.kubeconfig];
  if (files.length > 0) return fromFiles(files.map(load), choice.context);

  const host = env['KUBERNETES_SERVICE_HOST'];
  if (host && listed.length === 0 && choice.context === undefined) {
    return fromPod(host, env['KUBERNETES_SERVICE_PORT'] ?? '443');
  }
  throw new InputError({
    message: `no kubeconfig at ${candidates.join(' or ')}`,
    remedy: 'Set KUBECONFIG, or pass --kubeconfig.',
  });
}

function load(file: string): Loaded {
  const text = decodeText(read(file, { file, remedy: 'Correct --kubeconfig or KUBECONFIG.' }), file);
  return { file, config: parseYaml(text, file)[0]?.value ?? {} };
}

function read(path: string, problem: { file: string; remedy: string }): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new InputError({ ...problem, message: messageOf(error) });
  }
}

function fromFiles(loaded: readonly Loaded[], chosen: string | undefined): Connection {
  const name = chosen ?? loaded.map(({ config }) => stringAt(config, 'current-context')).find(Boolean);
  if (name === undefined) {
    const remedy = 'Pass --context, or run "kubectl config use-context".';
    throw new InputError({ file: loaded[0]?.file, message: 'no current context', remedy });
  }
  const context = sectionOf(loaded, 'context', name);
  const cluster = sectionOf(loaded, 'cluster', stringAt(context.values, 'cluster') ?? '');
  const userName = stringAt(context.values, 'user');
  const user = userName ? sectionOf(loaded, 'user', userName) : { file: context.file, values: {} };
  const address = stringAt(cluster.values, 'server') ?? '';
  const server = /^https?:\/\//.test(address) ? address : `https://${address}`;
  if (!URL.canParse(server)) {
    const message = `the server of context "${name}" is not a URL`;
    throw new InputError({ file: cluster.file, message, remedy: 'Write it as https://HOST:PORT.' });
  }
  return { server: new URL(server), cluster, user };
}

/** The first file that has the name wins. */
function sectionOf(loaded: readonly Loaded[], type: 'context' | 'cluster' | 'user', name: string): Section {
  const entries = loaded.flatMap(({ file, config }) => objectsAt(config, `${type}s`).map((entry) => ({ file, entry })));
  const found = entries.find(({ entry }) => at(entry, 'name') === name);
  if (found) return { file: found.file, values: objectAt(found.entry, type) ?? {} };
  const names = unique(entries.flatMap(({ entry }) => stringAt(entry, 'name') ?? []));
  const remedy = names.length > 0 ? suggest(name, names) : `Add the ${type} to the kubeconfig.`;
  throw new InputError({ file: loaded[0]?.file, message: `no ${type} named "${name}"`, remedy });
}

function fromPod(host: string, port: string): Connection {
  const file = join(POD_ACCOUNT, 'token');
  return {
    server: new URL(`https://${host.includes(':') ? `[${host}]` : host}:${port}`),
    cluster: { file, values: { 'certificate-authority': 'ca.crt' } },
    user: { file, values: { tokenFile: 'token' } },
  };
}

/** The content of `<key>-data`, or else of the file that `<key>` names. */
export function bytesAt({ file, values }: Section, key: string): Buffer | undefined {
  const inline = stringAt(values, `${key}-data`);
  if (inline) return Buffer.from(inline, 'base64');
  const path = stringAt(values, key);
  return path ? read(resolve(dirname(file), path), { file, remedy: `Correct "${key}".` }) : undefined;
}
