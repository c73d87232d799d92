import type { JsonObject } from '../json/json.ts';
import { CERTIFICATE, SERVICE } from '../kube/kinds.ts';
import { OPENSHIFT_SERVING_SECRET } from '../names.ts';
import { isKind, qualifiedName, type KubeObject } from '../kube/object.ts';
import { bytesOf, parseObject, type Payload } from './payload.ts';
import type { IndexedObject } from '../generated/index.ts';
import { memoized } from '../memoized.ts';
import { fields, mapping } from '../json/view.ts';
import { secretIssuedFor } from '../kube/certificates.ts';

/** For small objects that are read again and again. A CRD is too large to keep parsed. */
export const objectOf = memoized((entry: IndexedObject, payload: Payload): KubeObject => parseObject(payload, entry));

export function bufferOf(payload: Payload, entry: IndexedObject): Buffer {
  const { buffer, byteOffset, byteLength } = bytesOf(payload, entry);
  return Buffer.from(buffer, byteOffset, byteLength);
}

const conversionView = fields({ spec: fields({ conversion: mapping }) });

/** `spec.conversion` of a CRD that calls a webhook. Few do, and the others are spared the parsing. */
export const conversionOf = memoized((entry: IndexedObject, payload: Payload): JsonObject | undefined => {
  if (!bufferOf(payload, entry).includes('clientConfig:')) return undefined;
  const { conversion } = conversionView(parseObject(payload, entry)).spec;
  // The parser's strings are slices of the CRD's whole text, which only a copy lets go of.
  return conversion?.['webhook'] ? structuredClone(conversion) : undefined;
});

/** Most Services ask for no certificate, and are spared the parsing. */
export const mayIssueSecret = (entry: IndexedObject, payload: Payload): boolean =>
  isKind(entry, CERTIFICATE) || (isKind(entry, SERVICE) && bufferOf(payload, entry).includes(OPENSHIFT_SERVING_SECRET));

/** The serving certificates that the payload has issued, as namespace/name. Operators reload these by themselves. */
export const issuedSecrets = memoized((payload: Payload): ReadonlySet<string> => {
  return new Set(
    payload.index.objects.flatMap((entry) => {
      const name = mayIssueSecret(entry, payload) ? secretIssuedFor(objectOf(entry, payload)) : undefined;
      return name === undefined ? [] : qualifiedName({ namespace: entry.namespace, name });
    }),
  );
});
