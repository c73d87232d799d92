import { objectAt, stringAt, type JsonObject } from '../json/json.ts';
import { CERTIFICATE, SERVICE } from '../kube/kinds.ts';
import { OPENSHIFT_SERVING_SECRET } from '../names.ts';
import { annotationOf, isKind, qualifiedName, type KubeObject } from '../kube/object.ts';
import { bytesOf, parseObject, type Payload } from './payload.ts';
import type { IndexedObject } from '../generated/index.ts';
import { parseYaml } from '../yaml/yaml.ts';
import { memoized } from '../memoized.ts';

/** For small objects that are read again and again. A CRD is too large to keep parsed. */
export const objectOf = memoized((entry: IndexedObject, payload: Payload): KubeObject => parseObject(payload, entry));

function bufferOf(payload: Payload, entry: IndexedObject): Buffer {
  const { buffer, byteOffset, byteLength } = bytesOf(payload, entry);
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** `spec.conversion` of a CRD, cut out by its indentation to spare parsing the schemas around it. */
export const conversionOf = memoized((entry: IndexedObject, payload: Payload): JsonObject | undefined => {
  const bytes = bufferOf(payload, entry);
  const start = bytes.indexOf('\n  conversion:\n');
  if (start < 0) return undefined;
  const section = bytes.toString('utf8', start + 1, bytes.indexOf('\n  group:', start));
  return objectAt(parseYaml(section, entry.file)[0]?.value, 'conversion');
});

/** The serving certificates that the payload has issued, as namespace/name. Operators reload these by themselves. */
export const issuedSecrets = memoized((payload: Payload): ReadonlySet<string> => {
  const secretOf = (entry: IndexedObject): string | undefined => {
    if (isKind(entry, CERTIFICATE)) return stringAt(objectOf(entry, payload), 'spec', 'secretName');
    const asksForOne = isKind(entry, SERVICE) && bufferOf(payload, entry).includes(OPENSHIFT_SERVING_SECRET);
    return asksForOne ? annotationOf(objectOf(entry, payload), OPENSHIFT_SERVING_SECRET) : undefined;
  };
  return new Set(
    payload.index.objects.flatMap((entry) => {
      const name = secretOf(entry);
      return name === undefined ? [] : qualifiedName({ namespace: entry.namespace, name });
    }),
  );
});
