import { resolve } from 'node:path';
import type { Source, Verification } from '../../core/generated/config.ts';
import { sha256 } from '../../core/hash.ts';
import { canonicalJson } from '../../core/json/json.ts';
import { FailedError, InputError } from '../../core/problems.ts';
import { settingsFor, type FetchContext } from '../../io/context.ts';
import { runProgram } from '../../io/exec.ts';
import { notCached } from '../../io/failure.ts';
import { readInput } from '../../io/files.ts';
import { quotable } from '../../io/redact.ts';
import { placesOf, referenceOf } from '../../oci/client.ts';
import type { Job, Pin } from './fetcher.ts';
import { chartReference } from './spec.ts';

/** A catalog vouches for its bundles by naming their digests. */
function signedImage(source: Source, { digest, catalog }: Pin): { readonly name: string; readonly digest?: string } {
  if (source.catalog !== undefined) return { name: source.catalog, digest: catalog?.digest };
  return { name: source.image ?? chartReference(source) ?? '', digest };
}

/** A key in a key management service is named by a URL. */
const keyOf = (key: string, { root }: FetchContext): string => (key.includes('://') ? key : resolve(root, key));

function signerFlags({ key, identity, identityRegexp, issuer }: Verification, context: FetchContext): string[] {
  // Whoever signs with a key of their own often keeps out of the public log, and the key is proof enough.
  if (key !== undefined) return [`--key=${keyOf(key, context)}`, '--insecure-ignore-tlog'];
  const who =
    identity === undefined ? `--certificate-identity-regexp=${identityRegexp}` : `--certificate-identity=${identity}`;
  return [who, `--certificate-oidc-issuer=${issuer}`];
}

function registryFlags(registry: string, context: FetchContext): string[] {
  const { plainHttp, caFile } = settingsFor(registry, context);
  return [
    ...(plainHttp ? ['--allow-http-registry'] : []),
    ...(caFile ? [`--registry-cacert=${resolve(context.root, caFile)}`] : []),
  ];
}

/** Has cosign verify the pinned digest. The cache remembers a success, so that a pinned source still costs no request. */
export async function verifySource({ source, cache, context, placeOf }: Job, pin: Pin): Promise<void> {
  const { verify } = source;
  if (!verify) return;
  const { name, digest } = signedImage(source, pin);
  const place = placeOf('verify');
  if (digest === undefined)
    throw new InputError({ ...place, message: `${name} is not an image`, remedy: 'Remove verify.' });
  const { key } = verify;
  const keyText =
    key === undefined || key.includes('://') ? '' : readInput(keyOf(key, context), key, 'Correct verify.key.');
  const question = `verified ${digest} ${canonicalJson({ ...verify })} ${sha256(keyText)}`;
  if (cache.recall(question) !== undefined) return;
  if (context.offline) throw notCached('the result of its verification');

  const reasons: string[] = [];
  for (const { registry, repository } of placesOf(referenceOf(name), context)) {
    const flags = [...signerFlags(verify, context), ...registryFlags(registry, context)];
    const result = await runProgram('cosign', ['verify', ...flags, `${registry}/${repository}@${digest}`]);
    if (result.outcome === 'done') return void cache.remember(question, 'yes');
    if (result.outcome === 'missing') {
      throw new InputError({
        ...place,
        message: 'verify needs cosign, which was not found',
        remedy: 'Put it on PATH.',
      });
    }
    reasons.push(quotable(/^Error: (.*)/m.exec(result.reason)?.[1] ?? result.reason, []));
  }
  const remedy =
    'Check the key, or the identity and the way to Sigstore. Then ask the publisher whether this is theirs.';
  throw new FailedError({
    ...place,
    message: `cosign does not verify ${name} at ${digest}: ${reasons.join('; ')}`,
    remedy,
  });
}
