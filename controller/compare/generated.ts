/** Secrets whose values are made in the cluster, and the objects that trust a CA among those values. */
import type { IndexedObject } from '../../core/generated/index.ts';
import { shortHash } from '../../core/hash.ts';
import { entriesOf, stringAt, type JsonObject } from '../../core/json/json.ts';
import { text, texts } from '../../core/json/view.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { annotationOf, describeRef, identityOf, type KubeObject } from '../../core/kube/object.ts';
import { secretValue, secretView } from '../../core/kube/secrets.ts';
import { ourKeys, VALUE_KEYS, valuesOf } from '../../core/kube/values.ts';
import { mapClients } from '../../core/kube/webhooks.ts';
import { summarize } from '../../core/lists.ts';
import { GENERATED } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { idsIn, placeOfValue, recipeOf, withIngredients } from '../../core/payload/recipe.ts';
import { contentOf, type Desired, type Source } from '../model/change.ts';
import type { Observed } from '../model/snapshot.ts';
import type { Need } from './need.ts';

/** What an observed generated Secret keeps of its data: the certificates, which are public. */
export const CERTIFICATES = 'certificates';

const ONLY_CERTIFICATES = /^(-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\s*)+$/;

export function certificatesIn(secret: KubeObject): JsonObject | undefined {
  if (annotationOf(secret, GENERATED) === undefined) return undefined;
  const isPublic = (key: string): boolean => ONLY_CERTIFICATES.test(secretValue(secret, key).toString());
  return Object.fromEntries(entriesOf(secretView(secret).data).filter(([key]) => isPublic(key)));
}

export function generatedKeys({ entry, payload }: Source): string[] {
  return entry.generated ? Object.keys(recipeOf(objectOf(entry, payload)).keys) : [];
}

const holds = (live: KubeObject | undefined, key: string): boolean =>
  live !== undefined && (texts(live[VALUE_KEYS]).includes(key) || valuesOf(live).has(key));

export const missingKeys = (source: Source, live: KubeObject | undefined): string[] =>
  generatedKeys(source).filter((key) => !holds(live, key));

/** These came from an earlier payload, and the write would remove them unless they had another manager. */
export const inheritedKeys = (source: Source, live: KubeObject | undefined): string[] =>
  generatedKeys(source).filter((key) => live && ourKeys(live).includes(key));

/** A missing value is a reason to write the Secret, where there is no `other`. */
export function needForValues(source: Source, live: KubeObject | undefined, other: Need | undefined): Need | undefined {
  const keys = missingKeys(source, live);
  return other ?? (keys.length > 0 ? { action: 'repair', why: `it lacks ${summarize(keys)}` } : undefined);
}

/**
 * The other Secrets of the operator from which these keys take a value, each with the key that holds it. Of the copies
 * of one Secret in several namespaces, the first makes the values.
 */
export function originsOf({ entry, payload }: Source, keys: readonly string[]): [IndexedObject, string][] {
  if (keys.length === 0) return [];
  const recipe = recipeOf(objectOf(entry, payload));
  const ids = withIngredients(idsIn(keys.flatMap((key) => recipe.keys[key] ?? [])), recipe.values);
  return ids.map(placeOfValue).flatMap(({ name, key }) => {
    const origin = payload.index.objects.find(
      (it) => it.generated && it.operator === entry.operator && it.name === name,
    );
    return origin && identityOf(origin) !== identityOf(entry) ? [[origin, key]] : [];
  });
}

export function whyValuesWait(source: Source, live: KubeObject | undefined, cluster: Observed): string | undefined {
  const awaited = originsOf(source, missingKeys(source, live)).find(([it, key]) => !holds(cluster.get(it), key));
  return awaited && `${describeRef(source.entry)} waits for the values of ${describeRef(awaited[0])}`;
}

/** The hash covers the CA, so the object follows when the Secret is made anew. */
export function withGeneratedCa(desired: Desired, cluster: Observed): Desired {
  const { caFrom } = desired.entry;
  const caBundle = caFrom && stringAt(cluster.get({ ...SECRET, ...caFrom }), CERTIFICATES, caFrom.key);
  if (!caBundle) return desired;
  const trusting = (object: KubeObject): KubeObject =>
    mapClients(object, (client) => (text(client['caBundle']) ? client : { ...client, caBundle }));
  return {
    ...desired,
    object: trusting(contentOf(desired)),
    whole: desired.whole && trusting(desired.whole),
    hash: shortHash(`${desired.hash}\n${caBundle}`),
  };
}
