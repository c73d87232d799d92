import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, type Json, type JsonObject } from '../core/json/json.ts';
import { fields, mapping, text, withDefault } from '../core/json/view.ts';
import { codeOf, InputError } from '../core/problems.ts';
import { helmConfigFolder, homeFolder } from '../io/user-folders.ts';
import { runProgram } from '../io/exec.ts';
import { jsonIn } from './manifest.ts';
import { canonicalHost, DOCKER_HUB, type Repository } from '../core/kube/image.ts';

export type Credentials = {
  readonly username?: string;
  readonly password?: string;
  /** Is exchanged for an access token. */
  readonly identityToken?: string;
  /** Is sent as it is. */
  readonly registryToken?: string;
};

export type Login = {
  readonly credentials?: Credentials;
  /** Where the credentials came from, or why there are none. */
  readonly account: string;
};

const authFileView = fields({ auths: mapping, credHelpers: mapping, credsStore: text });
const authView = fields({
  auth: withDefault(text, ''),
  username: text,
  password: text,
  identitytoken: text,
  registrytoken: text,
});
const helperAnswerView = fields({ Username: text, Secret: text });

/** What the user has named comes before the usual places of Podman, Docker and Helm. */
function authFiles(env = process.env): string[] {
  const within = (variable: string, file: string): string | undefined => env[variable] && join(env[variable], file);
  return [
    env['REGISTRY_AUTH_FILE'],
    within('DOCKER_CONFIG', 'config.json'),
    within('XDG_RUNTIME_DIR', 'containers/auth.json'),
    join(env['XDG_CONFIG_HOME'] || join(homeFolder(), '.config'), 'containers/auth.json'),
    env['DOCKER_CONFIG'] ? undefined : join(homeFolder(), '.docker/config.json'),
    env['HELM_REGISTRY_CONFIG'] || join(helmConfigFolder(), 'registry/config.json'),
  ].flatMap((file) => file || []);
}

/** A helper that fails is not an error yet: the image may be public. */
export async function findLogin(target: Repository): Promise<Login> {
  const inline = authFileView(jsonIn(Buffer.from(process.env['DOCKER_AUTH_CONFIG'] ?? ''))).auths;
  const given = credentialsIn(valueFor(inline, target));
  if (given) return { credentials: given, account: 'with the credentials in DOCKER_AUTH_CONFIG' };
  let account = 'no credentials were found';
  for (const file of authFiles()) {
    const { auths, credHelpers, credsStore } = authFileView(readAuthFile(file));
    const helper = text(valueFor(credHelpers, target)) ?? credsStore;
    const login = helper ? await askHelper(helper, target.registry) : undefined;
    if (login?.credentials) return login;
    account = login?.account ?? account;
    const credentials = credentialsIn(valueFor(auths, target));
    if (credentials) return { credentials, account: `with the credentials in ${file}` };
  }
  return { account };
}

function readAuthFile(file: string): Json | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES'].includes(codeOf(error) ?? '')) return undefined;
    throw new InputError({ file, message: `cannot be read (${codeOf(error)})`, remedy: 'Correct or remove it.' });
  }
  const config = bytes.toString().trim() === '' ? {} : jsonIn(bytes);
  // The parser's own message would quote the file.
  if (config === undefined) throw new InputError({ file, message: 'not valid JSON', remedy: 'Correct or remove it.' });
  return config;
}

/** Keys are hosts, URLs (Docker) or a host with a part of the repository (Podman). The longest match wins. */
function valueFor(section: JsonObject | undefined, { registry, repository }: Repository): Json | undefined {
  const scopeOf = (key: string): string => {
    const [host = '', ...path] = key.replace(/^https?:\/\//, '').split('/');
    return [canonicalHost(host), ...(key.includes('://') ? [] : path.filter(Boolean)), ''].join('/');
  };
  return entriesOf(section)
    .filter(([key]) => `${registry}/${repository}/`.startsWith(scopeOf(key)))
    .toSorted(([a], [b]) => scopeOf(b).length - scopeOf(a).length)[0]?.[1];
}

function credentialsIn(entry: Json | undefined): Credentials | undefined {
  const { auth, username, password, identitytoken, registrytoken } = authView(entry);
  const [user, ...secret] = Buffer.from(auth, 'base64').toString().split(':');
  const credentials = {
    username: user || username,
    password: secret.join(':') || password,
    identityToken: identitytoken,
    registryToken: registrytoken,
  };
  return Object.values(credentials).some(Boolean) ? credentials : undefined;
}

async function askHelper(helper: string, registry: string): Promise<Login | undefined> {
  const program = `docker-credential-${helper}`;
  const input = registry === DOCKER_HUB ? 'https://index.docker.io/v1/' : registry;
  const result = await runProgram(program, ['get'], { input });
  if (result.outcome === 'missing') return { account: `${program} is not on PATH` };
  if (result.outcome === 'failed' && result.stdout.includes('credentials not found')) return undefined;
  if (result.outcome !== 'done') return { account: `"${program} get" failed` };
  const { Username: username, Secret: secret } = helperAnswerView(jsonIn(result.stdout));
  if (!secret) return undefined;
  const credentials = username === '<token>' ? { identityToken: secret } : { username, password: secret };
  return { credentials, account: `with the credentials from ${program}` };
}
