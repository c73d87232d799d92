import { parseJson } from '../../core/json/json.ts';
import { fields, listOf, text, withDefault, type Viewed } from '../../core/json/view.ts';
import { pluralsIn, type Plurals } from '../../core/install/permissions.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { groupBy } from '../../core/lists.ts';
import { groupKindOf, groupOf } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import type { Transport } from './transport.ts';

export type Resource = Kind & { readonly plural: string; readonly namespaced: boolean };

type Listing = { readonly etag?: string; readonly resources: Resource[]; readonly staleGroups: string[] };

/** All groups in one answer, in which an aggregated API that is down is only marked as stale. */
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json';

const word = withDefault(text, '');
const resourceView = fields({ resource: word, scope: text, responseKind: fields({ kind: word }) });
const versionView = fields({ version: word, freshness: text, resources: listOf(resourceView) });
const groupsView = fields({
  kind: text,
  items: listOf(fields({ metadata: fields({ name: word }), versions: listOf(versionView) })),
});

/** Which kinds the API server serves, and under which names. */
export class Discovery {
  readonly #transport: Transport;
  readonly #listings = new Map<string, Listing>();
  #byKind = new Map<string, Resource[]>();
  #byCrd = new Map<string, Resource[]>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async refresh(signal: AbortSignal): Promise<void> {
    const changed = await Promise.all(['/api', '/apis'].map((path) => this.#read(path, signal)));
    if (!changed.includes(true)) return;
    const resources = [...this.#listings.values()].flatMap((listing) => listing.resources);
    this.#byKind = groupBy(resources, groupKindOf);
    this.#byCrd = groupBy(resources, (resource) => `${resource.plural}.${groupOf(resource)}`);
  }

  async #read(path: string, signal: AbortSignal): Promise<boolean> {
    const etag = this.#listings.get(path)?.etag;
    const headers = { accept: AGGREGATED, ...(etag === undefined ? {} : { 'if-none-match': etag }) };
    const response = await this.#transport.send({ method: 'GET', path, headers, signal });
    if (response.code === 304) return false;
    const body = groupsView(response.text.startsWith('{') ? parseJson(response.text) : null);
    if (body.kind !== 'APIGroupDiscoveryList') {
      throw new FailedError({
        message: 'the server offers no aggregated discovery',
        remedy: 'Use a cluster with Kubernetes 1.30 or later.',
      });
    }
    this.#listings.set(path, { etag: response.headers.etag, ...listingOf(body) });
    return true;
  }

  /** The kind in the version asked for, or else in the version that the server prefers. */
  find(kind: Kind): Resource | undefined {
    const versions = this.#byKind.get(groupKindOf(kind));
    return versions?.find((resource) => resource.apiVersion === kind.apiVersion) ?? versions?.[0];
  }

  /** Every kind that is served, in the version that the server prefers. */
  kinds(): Kind[] {
    const preferred = [...this.#byKind.values()].flatMap((versions) => versions[0] ?? []);
    return preferred.map(({ apiVersion, kind }) => ({ apiVersion, kind }));
  }

  /** Falls back on the payload's CRDs for the kinds that are not served yet. */
  pluralsFor(payload: Payload): Plurals {
    return (kind) => this.find(kind)?.plural ?? pluralsIn(payload)(kind);
  }

  serves(kind: Kind): boolean {
    return this.find(kind)?.apiVersion === kind.apiVersion;
  }

  /** The kind that a CRD defines, in the version that the server prefers. */
  findCrd(name: string): Resource | undefined {
    return this.#byCrd.get(name)?.[0];
  }

  isStale(kind: Kind): boolean {
    return this.#listings.get('/apis')?.staleGroups.includes(groupOf(kind)) ?? false;
  }
}

function listingOf({ items }: Viewed<typeof groupsView>): Listing {
  const versions = items.flatMap((item) => item.versions.map((version) => ({ group: item.metadata.name, ...version })));
  return {
    staleGroups: versions.filter(({ freshness }) => freshness === 'Stale').map(({ group }) => group),
    resources: versions.flatMap(({ group, version, resources }) =>
      resources.map(({ resource, scope, responseKind }) => ({
        apiVersion: [group, version].filter(Boolean).join('/'),
        kind: responseKind.kind,
        plural: resource,
        namespaced: scope === 'Namespaced',
      })),
    ),
  };
}
