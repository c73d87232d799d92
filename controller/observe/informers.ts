import { setImmediate } from 'node:timers/promises';
import { crdView } from '../../core/crd/definition.ts';
import { isWatchedByName } from '../../core/install/permissions.ts';
import { at, withValue } from '../../core/json/json.ts';
import { text } from '../../core/json/view.ts';
import { CONVERSION_CA, PUBLIC_CERTIFICATES } from '../../core/kube/certificates.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { annotationOf, groupKindOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { dataDigestOf } from '../../core/kube/secrets.ts';
import { objectsUsedBy, USED_OBJECTS } from '../../core/kube/usage.ts';
import { VALUE_KEYS, valuesOf } from '../../core/kube/values.ts';
import { podStatusView } from '../../core/kube/workload-status.ts';
import { pemsIn } from '../../core/kube/x509.ts';
import { mapLimited } from '../../core/lists.ts';
import { memoized } from '../../core/memoized.ts';
import { SECRET_HASHES } from '../../core/names.ts';
import { CERTIFICATES, certificatesIn } from '../compare/generated.ts';
import { needsContent } from '../compare/other-writers.ts';
import { isMetadataEnough } from '../compare/readiness.ts';
import { CONTENT_DIGEST } from '../compare/secret-hashes.ts';
import { hasClientField } from '../compare/webhooks.ts';
import type { Client, Scope } from '../kube/client.ts';
import { hasCode, unless } from '../kube/errors.ts';
import { Informer } from '../kube/informer.ts';
import type { Observed } from '../model/snapshot.ts';
import { CertificateHistory } from './certificate-history.ts';

function scopeOf({ apiVersion, kind, namespace, name }: ObjectRef): Scope {
  const scope = { apiVersion, kind, namespace };
  return {
    ...scope,
    name: isWatchedByName(scope) || isKind(scope, kinds.POD) ? name : undefined,
    metadataOnly: isMetadataEnough(scope),
  };
}

const keyOf = (scope: Scope): string =>
  `${groupKindOf(scope)}/${scope.namespace ?? ''}/${scope.name ?? ''}?${scope.labelSelector ?? ''}`;

const keyFor = memoized((ref: ObjectRef): string => keyOf(scopeOf(ref)));

/** No Secret value is kept but its certificates, not even the copy that kubectl leaves in an annotation. */
function slim(object: KubeObject): KubeObject {
  const lean = withValue(
    object,
    ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration'],
    undefined,
  );
  if (!isKind(lean, kinds.SECRET)) return lean;
  return {
    ...lean,
    data: undefined,
    [CERTIFICATES]: certificatesIn(lean),
    [PUBLIC_CERTIFICATES]: pemsIn(text(at(lean, 'data', 'tls.crt'))),
    [CONTENT_DIGEST]: dataDigestOf(lean),
    [VALUE_KEYS]: [...valuesOf(lean).keys()],
  };
}

const hasConversionCa = (object: KubeObject): boolean =>
  isKind(object, kinds.CRD) && hasClientField(object, 'caBundle');

/** A CRD is too large to keep whole. */
function withContent(metadata: KubeObject, whole: KubeObject): KubeObject {
  if (!isKind(metadata, kinds.CRD)) return slim(whole);
  // The parser's strings are slices of the CRD's whole text, which only a copy lets go of.
  return {
    ...metadata,
    [CONVERSION_CA]: structuredClone(crdView(whole).spec.conversion.webhook?.clientConfig.caBundle),
  };
}

/** A namespace may hold thousands of Pods that are not ours. */
export function slimPod(pod: KubeObject): KubeObject {
  const annotations = { [SECRET_HASHES]: annotationOf(pod, SECRET_HASHES) };
  const { phase, initContainerStatuses, containerStatuses } = podStatusView(pod).status;
  const status = {
    phase,
    conditions: at(pod, 'status', 'conditions'),
    initContainerStatuses: [...initContainerStatuses],
    containerStatuses: [...containerStatuses],
  };
  return {
    ...kinds.POD,
    metadata: { ...pod.metadata, annotations, managedFields: undefined },
    status,
    [USED_OBJECTS]: [...objectsUsedBy(pod)],
  };
}

/** `names` are the objects whose changes matter. Without it all do. */
type Interest = { readonly scope: Scope; readonly names?: Set<string> };
type Source = { readonly informer: Informer; readonly apiVersion: string; interest: Interest; failure?: string };

const ANY: (changed: KubeObject) => boolean = () => true;

export type Selectable = Observed & { readonly select: (scope: Scope) => KubeObject[] | undefined };

/** Keeps informers of what a plan needs to know. Given `onChange` it watches them, and otherwise it only lists them. */
export class Informers {
  readonly #client: Client;
  readonly #onChange: (() => void) | undefined;
  readonly #sources = new Map<string, Source>();
  /** By their metadata as it was listed, the few objects that are needed whole. */
  readonly #whole = new WeakMap<KubeObject, KubeObject>();
  readonly #certificates = new CertificateHistory();
  #isRelevant = ANY;

  constructor(client: Client, onChange?: () => void) {
    this.#client = client;
    this.#onChange = onChange;
  }

  /** `isRelevant` tells which changes in the `lists` matter. */
  async sync(refs: readonly ObjectRef[], lists: readonly Scope[], isRelevant = ANY): Promise<Selectable> {
    this.#isRelevant = isRelevant;
    const { discovery } = this.#client;
    const interests = new Map<string, Interest>();
    for (const ref of refs) {
      const key = keyFor(ref);
      const interest = interests.get(key) ?? { scope: scopeOf(ref), names: new Set() };
      interest.names?.add(ref.name);
      interests.set(key, interest);
    }
    for (const scope of lists) interests.set(keyOf(scope), { scope });
    for (const [key, { informer, apiVersion }] of this.#sources) {
      const scope = interests.get(key)?.scope;
      if (scope && discovery.find(scope)?.apiVersion === apiVersion) continue;
      informer.stop();
      this.#sources.delete(key);
    }
    await mapLimited([...interests], 8, ([key, interest]) => this.#syncOne(key, interest));

    // The check and the plan have to see the same cluster, though the watches go on between them.
    const copies = new Map([...this.#sources].map(([key, it]) => [key, it.failure ? undefined : it.informer.copy()]));
    const listed = (ref: ObjectRef): KubeObject | undefined => copies.get(keyFor(ref))?.get(ref.name);
    const select = (scope: Scope): KubeObject[] | undefined => {
      const objects = copies.get(keyOf(scope));
      return objects && [...objects.values()];
    };
    const partial = refs.filter(isMetadataEnough).flatMap((ref) => listed(ref) ?? []);
    await mapLimited(
      partial.filter((it) => needsContent(it) || hasConversionCa(it)),
      8,
      (object) => this.#readWhole(object),
    );
    const get = (ref: ObjectRef): KubeObject | undefined => {
      const object = listed(ref);
      if (object?.[PUBLIC_CERTIFICATES]) return this.#certificates.note(object);
      return object && (this.#whole.get(object) ?? object);
    };
    const unserved = await this.#unserved(refs.filter((ref) => isKind(ref, kinds.CRD) && get(ref)));
    const failureOf = (scope: Scope): string | undefined => this.#sources.get(keyOf(scope))?.failure;
    return {
      get,
      select,
      list: (kind, namespace) => select({ ...kind, namespace }) ?? [],
      unreadable: (ref) =>
        this.#sources.get(keyFor(ref))?.failure ??
        (kinds.isWorkload(ref) ? failureOf({ ...kinds.POD, namespace: ref.namespace }) : undefined) ??
        (!discovery.find(ref) && discovery.isStale(ref) ? 'its API is unavailable' : undefined),
      unlistable: (kind, namespace) => failureOf({ ...kind, namespace }),
      serves: (kind) => discovery.serves(kind),
      unserved: (name) => unserved.get(name),
    };
  }

  /** Sends the first list for an object ahead of `sync`, which then waits for it and meets any failure again. */
  async startOn(ref: ObjectRef): Promise<void> {
    if (this.#sources.has(keyFor(ref))) return;
    void this.#syncOne(keyFor(ref), { scope: scopeOf(ref) }).catch(() => undefined);
    await setImmediate();
  }

  /** Takes the answer to one of our writes. */
  note(object: KubeObject): void {
    const scope = scopeOf(refOf(object));
    const source = this.#sources.get(keyOf(scope)) ?? this.#sources.get(keyOf({ ...scope, name: undefined }));
    source?.informer.put(object);
  }

  /** Has whatever is not watched listed again. */
  expire(): void {
    for (const { informer } of this.#sources.values()) informer.expire();
  }

  stop(): void {
    for (const { informer } of this.#sources.values()) informer.stop();
    this.#sources.clear();
  }

  async #syncOne(key: string, interest: Interest): Promise<void> {
    const apiVersion = this.#client.discovery.find(interest.scope)?.apiVersion;
    if (apiVersion === undefined) return;
    const source = this.#sources.get(key) ?? this.#open(apiVersion, interest);
    this.#sources.set(key, source);
    source.interest = interest;
    try {
      await source.informer.sync();
      source.failure = undefined;
    } catch (error) {
      // A custom kind may hang on a conversion webhook or an aggregated API that only this very pass can repair.
      const isLocal = hasCode(error, 403, 404) || (!kinds.isBuiltIn(interest.scope) && hasCode(error, 429, 500, 503));
      if (!isLocal) throw error;
      source.failure = error.message;
    }
  }

  async #readWhole(metadata: KubeObject): Promise<void> {
    if (this.#whole.has(metadata)) return;
    const whole = await unless([403], this.#client.get(refOf(metadata)));
    this.#whole.set(metadata, whole ? withContent(metadata, whole) : metadata);
  }

  #open(apiVersion: string, interest: Interest): Source {
    const wake = this.#onChange;
    const onChange = (changed?: KubeObject): void => {
      if (!changed || (source.interest.names?.has(changed.metadata.name) ?? this.#isRelevant(changed))) wake?.();
    };
    const options = {
      slim: isKind(interest.scope, kinds.POD) && !interest.names ? slimPod : slim,
      onChange: wake && onChange,
    };
    const source = {
      informer: new Informer(this.#client, { ...interest.scope, apiVersion }, options),
      apiVersion,
      interest,
    };
    return source;
  }

  /** Discovery lists a CRD once it is established. Only the few that it lacks are read whole. */
  async #unserved(crds: readonly ObjectRef[]): Promise<Map<string, KubeObject | undefined>> {
    const lacking = new Map(
      crds.filter(({ name }) => !this.#client.discovery.findCrd(name)).map((ref) => [ref.name, ref]),
    );
    const read = async (ref: ObjectRef): Promise<[string, KubeObject | undefined]> => [
      ref.name,
      await this.#client.get(ref),
    ];
    return new Map(await mapLimited([...lacking.values()], 2, read));
  }
}
