import { objectsAt, withValue, type Json } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { isKind, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { ApiError, type Api } from './api.ts';
import type { Cache, ControlLoop } from './control-loop.ts';

const olm = (version: string, kind: string): Kind => ({ apiVersion: `operators.coreos.com/${version}`, kind });

export const CSV = olm('v1alpha1', 'ClusterServiceVersion');
export const SUBSCRIPTION = olm('v1alpha1', 'Subscription');
export const INSTALL_PLAN = olm('v1alpha1', 'InstallPlan');
export const OPERATOR_GROUP = olm('v1', 'OperatorGroup');
export const OPERATOR_CONDITION = olm('v2', 'OperatorCondition');
export const OPERATOR = olm('v1', 'Operator');

/** The kinds that OLM counts among an Operator's components. */
export const COMPONENTS = [
  CSV,
  SUBSCRIPTION,
  INSTALL_PLAN,
  OPERATOR_CONDITION,
  kinds.DEPLOYMENT,
  kinds.SERVICE,
  kinds.SERVICE_ACCOUNT,
  kinds.SECRET,
  kinds.CONFIG_MAP,
  ...kinds.ROLES,
  ...kinds.BINDINGS,
  kinds.CRD,
  kinds.API_SERVICE,
];
const WATCHED = [...COMPONENTS, ...kinds.WEBHOOK_CONFIGURATIONS, OPERATOR, OPERATOR_GROUP, kinds.NAMESPACE];

export function collectionOf(kind: Kind, namespace?: string): string {
  const root = `/${kind.apiVersion.includes('/') ? 'apis' : 'api'}/${kind.apiVersion}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${kinds.conventionalResource(kind)}`;
}

export const pathOf = (object: KubeObject): string =>
  `${collectionOf(object, object.metadata.namespace)}/${encodeURIComponent(object.metadata.name)}`;

/** The OLM stand-in's caches, and its writes as one field manager. */
export class Store {
  readonly api: Api;
  readonly #caches: ReadonlyMap<string, Cache>;

  constructor(api: Api, caches: ReadonlyMap<string, Cache>) {
    this.api = api;
    this.#caches = caches;
  }

  static async watch(loop: ControlLoop): Promise<Map<string, Cache>> {
    const caches = new Map<string, Cache>();
    for (const kind of WATCHED) {
      caches.set(kind.kind, await loop.watch(collectionOf(kind), { metadataOnly: isKind(kind, kinds.CRD) }));
    }
    return caches;
  }

  all(kind: Kind): KubeObject[] {
    return [...(this.#caches.get(kind.kind)?.values() ?? [])].map((object) => ({ ...object, ...kind }));
  }

  cached(object: KubeObject): KubeObject | undefined {
    const found = this.#caches.get(object.kind)?.get(qualifiedName(object.metadata));
    return found && { ...found, apiVersion: object.apiVersion, kind: object.kind };
  }

  async get(object: KubeObject): Promise<KubeObject | undefined> {
    return (await this.api.get(pathOf(object))) as KubeObject | undefined;
  }

  /** Asks the server, and not the cache. */
  async select(kind: Kind, labelSelector: string): Promise<KubeObject[]> {
    const found = await this.api.get(`${collectionOf(kind)}?labelSelector=${encodeURIComponent(labelSelector)}`);
    return objectsAt(found, 'items').map((object) => ({ ...object, ...kind }) as KubeObject);
  }

  async create(object: KubeObject): Promise<KubeObject> {
    return (await this.api.send('POST', collectionOf(object, object.metadata.namespace), object)) as KubeObject;
  }

  /** Creates the object unless it exists, and gives the one that does. */
  async ensure(object: KubeObject): Promise<KubeObject> {
    return this.cached(object) ?? (await this.get(object)) ?? this.create(object);
  }

  /** Creates the object, or overwrites all of it, labels and owners too. */
  async replace(object: KubeObject): Promise<KubeObject> {
    const live = await this.get(object);
    if (!live) return this.create(object);
    const body = withValue(object, ['metadata', 'resourceVersion'], live.metadata['resourceVersion']);
    return (await this.api.send('PUT', pathOf(object), body)) as KubeObject;
  }

  patch(object: KubeObject, patch: Json, subresource = ''): Promise<Json> {
    return this.api.send('PATCH', `${pathOf(object)}${subresource}`, patch);
  }

  async delete(object: KubeObject): Promise<void> {
    const reply = await this.api.request('DELETE', pathOf(object));
    if (reply.status >= 300 && reply.status !== 404) throw new ApiError(`DELETE ${pathOf(object)}`, reply);
  }
}
