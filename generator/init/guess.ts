import type { Source } from '../../core/generated/config.ts';
import { parseReference, splitImage, tagToVersion } from '../../core/kube/image.ts';

const FORGE = /^(github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)\//;
const BROWSED = /^(.+?)(?:\/-)?\/(?:tree|blob)\/([^/]+)(?:\/(.+?))?\/?$/;
const DOWNLOAD = /\.(ya?ml|json|tgz|tar|gz|zst)$/i;
const EXTENSIONS = /(\.(ya?ml|json|tgz|tar|gz|zst|git))+$/i;
const VERSION = /(^|[-_])v?\d+(\.\d+)+.*$|^v\d+$/;
/** One operator of several in a repository. Other folders have names such as overlays/production. */
const MEMBER = /(?<=(^|\/)(charts|operators)\/)[^/]+|[^/]+-(operator|controller)(?=\/|$)/;
const SAYS_NOTHING =
  /^(bundles?|config|default|base|manifests?|deploy|dist|charts?|helm|install|operator|crds?|releases?|download|latest|stable|main|master)$/;

/** A remote source from the text that people have at hand: what they pull, clone, download or see in a browser. */
export function guessSource(text: string): Source | undefined {
  if (text.startsWith('oci://')) return guessChart(text);
  if (text.startsWith('docker://')) return guessImage(text.slice('docker://'.length));
  const address = FORGE.test(text) ? `https://${text}` : text.replace(/^git(\+|::)(?=\w+:)/, '');
  if (/^[\w.-]+@[\w.-]+:/.test(address) && !address.includes('@sha256:')) return guessGit(address);
  if (/^(ssh|git|file):\/\//.test(address)) return guessGit(address);
  return /^https?:\/\//.test(address) ? guessWebAddress(address) : guessImage(address);
}

function guessWebAddress(address: string): Source {
  const [page = ''] = address.split(/[?#]/);
  const [, git, ref, path] = BROWSED.exec(page) ?? [];
  if (git !== undefined) return { git, ref, path };
  return DOWNLOAD.test(page) && !page.includes('.git/') ? { url: address } : guessGit(address);
}

/** A bare word is more likely a mistyped folder than an image on Docker Hub. */
function guessImage(image: string): Source | undefined {
  return /^[^/]+\.[^/]+\/|^localhost\/|:/.test(image) && parseReference(image) ? { image } : undefined;
}

function guessChart(text: string): Source | undefined {
  const reference = parseReference(text);
  if (!reference) return undefined;
  if (reference.tag === undefined || reference.digest !== undefined) return { chart: text };
  return { chart: splitImage(text).name, version: tagToVersion(reference.tag) };
}

/** `URL#ref`, `URL#ref:path` (Docker), `URL@ref` (Go) and `URL//path?ref=ref` (kustomize). */
function guessGit(text: string): Source {
  const [address = '', fragment] = text.split('#');
  const [located = '', query] = address.split('?');
  const [, repository = located, inside] = /^(.*?[^:/])\/\/(.+)$/.exec(located) ?? [];
  const [, git = repository, version] = /^(.*[^:/]\/[^/@]+)@([^/@]+)$/.exec(repository) ?? [];
  const [named, path = inside] = fragment?.split(':') ?? [];
  return { git, ref: named || (new URLSearchParams(query).get('ref') ?? version), path };
}

/** A DNS label, or nothing. */
export function asName(text: string, longest = 63): string {
  const dashed = text.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return dashed.replace(/^-/, '').slice(0, longest).replace(/-$/, '');
}

/** The last part of the address that says more than "bundle" or a version. A local path should be absolute. */
export function guessName(source: Source): string {
  const member = source.git === undefined ? undefined : MEMBER.exec(source.path ?? '')?.[0];
  const names = (member ?? pathInAddress(source))
    .split(/[/\\:]/)
    .map((part) => asName(part.replace(EXTENSIONS, '').replace(VERSION, ''), 59).replace(/-bundle$/, ''));
  return names.findLast((name) => name !== '' && !SAYS_NOTHING.test(name)) ?? 'operator';
}

function pathInAddress({ image, chart, git, url, path = '' }: Source): string {
  const reference = parseReference(image ?? chart ?? '');
  return reference?.repository ?? (git ?? url)?.replace(/^\w+:\/\/[^/]*|[?#].*/g, '') ?? path;
}
