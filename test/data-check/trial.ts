/** Takes many pairs through one update on the real API server, each as a field of the same CRD. */
import assert from 'node:assert';
import { parseJson, stringifyJson } from '../../core/json/json.ts';
import { mapLimited } from '../../core/lists.ts';
import type { TestCluster } from '../support/cluster.ts';
import { ALSO_ON_CREATION, Dice, drawPair, valueFor, withoutDefaults } from './pairs.ts';
import { answered, crdOf, CRDS, createCrd, DRY_RUN, QUIETLY, resourceOf, urlOf, versionOf } from './server.ts';

/** What happens to the CRD around the pairs. */
export type Setting =
  | 'plain'
  | 'root stops preserving'
  | 'from v1beta1'
  | 'defaults came later'
  | 'new storage version';

type Pair = { field: string; before: any; after: any };

/** What the server made of a stored resource: as it is read before and after, and as it would be written, if it can be. */
export type Observation = {
  was: any;
  now?: any;
  written?: any;
  refusal: string | undefined;
  failsToApply: () => Promise<boolean>;
};

/** `live` and `next` are the CRD with this pair alone. */
export type Result = Pair & { live: any; next: any; observations: Observation[] };

const AT_ONCE = 4;
const RESOURCES = 4;
const ATTEMPTS = 10;

export class Trial {
  readonly #cluster: TestCluster;
  readonly #plural: string;
  readonly #setting: Setting;
  readonly #dice: Dice;
  #updates = 0;

  constructor(cluster: TestCluster, seed: number, setting: Setting) {
    this.#cluster = cluster;
    this.#plural = `trial${seed}s`;
    this.#setting = setting;
    this.#dice = new Dice(String(seed));
  }

  /** Returns only pairs whose schemas are both valid, and for which a resource was stored. */
  async run(count: number): Promise<Result[]> {
    const pairs = await this.#validPairs(count);
    const isLate = this.#setting === 'defaults came later';
    const first = pairs.map((pair) => (isLate ? { ...pair, before: withoutDefaults(pair.before) } : pair));
    await createCrd(this.#cluster, this.#crd(first, 'before', false));
    if (this.#setting === 'from v1beta1') await this.#update(this.#crd(pairs, 'before'), (crd) => this.#putInEtcd(crd));
    const drawn = pairs.map((pair) => ({ pair, candidates: this.#candidates(pair) }));
    await mapLimited(drawn, AT_ONCE, ({ candidates }) => this.#store(candidates));
    if (isLate) await this.#update(this.#crd(pairs, 'before'));

    const stored = await this.#list();
    const fitting = await mapLimited(drawn, AT_ONCE, async ({ pair, candidates }) => {
      const resources = candidates.flatMap(({ metadata }) => stored.get(metadata.name) ?? []);
      if (!isLate && !stringifyJson(pair.before).includes('oldSelf')) return resources;
      const verdicts = await Promise.all(resources.map((resource) => this.#write(resource)));
      return resources.filter((_resource, i) => verdicts[i].refusal === undefined);
    });

    await this.#update(this.#crd(pairs, 'after'));
    const url = urlOf(this.#plural, this.#setting === 'new storage version' ? 'v2' : 'v1');
    const results = await mapLimited([...pairs.entries()], AT_ONCE, async ([i, pair]) => {
      const observations: Observation[] = [];
      for (const was of fitting[i]) {
        // One by one, since a single resource that can no longer be decoded fails the whole list.
        const { status, body } = await this.#cluster.request('GET', `${url}/${was.metadata.name}`);
        assert([200, 500].includes(status), body.message);
        const seen = status === 200 ? { now: body, ...(await this.#write(body)) } : { refusal: body.message };
        observations.push({ was, ...seen, failsToApply: () => this.#failsToApply(body) });
      }
      return { ...pair, live: this.#crd([pair], 'before'), next: this.#crd([pair], 'after'), observations };
    });
    return results.filter(({ observations }) => observations.length > 0);
  }

  #crd(pairs: Pair[], side: 'before' | 'after', mayBeLegacy = true): any {
    const schemaOf = (which: 'before' | 'after') => ({
      type: 'object',
      properties: {
        ...Object.fromEntries(pairs.map((pair) => [pair.field, pair[which]])),
        ...(this.#setting === 'root stops preserving' && which === 'after' && SHORT_NAMES),
      },
      ...(this.#setting === 'root stops preserving' && which === 'before' && PRESERVING),
    });
    const versions =
      this.#setting === 'new storage version' && side === 'after'
        ? [versionOf('v2', schemaOf('after')), versionOf('v1', schemaOf('before'), { served: false, storage: false })]
        : [versionOf('v1', schemaOf(side))];
    const isLegacy = mayBeLegacy && this.#setting === 'from v1beta1' && side === 'before';
    return parseJson(stringifyJson(crdOf(this.#plural, versions, isLegacy ? { preserveUnknownFields: true } : {})));
  }

  async #validPairs(count: number): Promise<Pair[]> {
    let pairs = Array.from({ length: count }, (_pair, i): Pair => {
      const [before, after] = drawPair(this.#dice);
      return { field: `p${i}`, before: this.#setting === 'from v1beta1' ? withoutDefaults(before) : before, after };
    });
    for (const side of ['before', 'after'] as const) {
      for (;;) {
        const { status, body } = await this.#cluster.request(
          'POST',
          `${CRDS}?dryRun=All`,
          this.#crd(pairs, side, false),
        );
        if (status === 201) break;
        const blamed = new Set(body.details?.causes?.map(({ field }) => /properties\[(p\d+)\]/.exec(field)?.[1]));
        const rest = pairs.filter(({ field }) => !blamed.has(field));
        assert(rest.length < pairs.length, body.message);
        pairs = rest;
      }
    }
    return pairs;
  }

  #candidates({ field, before }: Pair): any[] {
    return Array.from({ length: ATTEMPTS }, (_resource, i) =>
      resourceOf(this.#plural, `${field}-${i}${this.#dice.chance(10) ? '-with-a-long-name' : ''}`, {
        [field]: valueFor(this.#dice, before),
        ...(this.#dice.chance(15) && { stray: { a: 1 } }),
      }),
    );
  }

  async #store(candidates: any[]): Promise<void> {
    let stored = 0;
    for (const resource of candidates) {
      const { status, body } = await this.#cluster.request('POST', `${urlOf(this.#plural)}?${QUIETLY}`, resource);
      assert([201, 400, 422].includes(status), body.message);
      if (status === 201 && ++stored === RESOURCES) return;
    }
  }

  async #list(): Promise<Map<string, any>> {
    const { body } = await answered(200, () => this.#cluster.request('GET', urlOf(this.#plural)));
    return new Map(body.items.map((item) => [item.metadata.name, item]));
  }

  #urlFor(resource: any): string {
    return urlOf(this.#plural, resource.apiVersion.split('/')[1]);
  }

  /** Writing it back runs the transition rules. Creating it anew runs the other checks without ratcheting. */
  async #write(resource: any): Promise<Pick<Observation, 'written' | 'refusal'>> {
    const [url, { name }] = [this.#urlFor(resource), resource.metadata];
    const updated = await this.#cluster.request('PUT', `${url}/${name}?${DRY_RUN}`, resource);
    assert([200, 400, 422].includes(updated.status), updated.body.message);
    if (updated.status !== 200) return { written: undefined, refusal: updated.body.message };
    const { status, body } = await this.#cluster.request('POST', `${url}?${DRY_RUN}`, {
      ...resource,
      metadata: { name },
    });
    assert([409, 422].includes(status), body.message);
    const isRefused = status === 422 && body.details.causes.some(({ message }) => !message.includes(ALSO_ON_CREATION));
    return { written: updated.body, refusal: isRefused ? body.message : undefined };
  }

  async #failsToApply(resource: any): Promise<boolean> {
    const { name } = resource.metadata;
    const { body } = await this.#cluster.request(
      'PATCH',
      `${this.#urlFor(resource)}/${name}?dryRun=All&fieldManager=trial&force=true`,
      { ...resource, metadata: { name } },
      { 'content-type': 'application/apply-patch+yaml' },
    );
    return /failed to create typed patch object.*expected/s.test(body.message ?? '');
  }

  /** The new schema is in force once the server refuses a wrong value in a field that only it has. */
  async #update(
    crd: any,
    write = (next: any) => this.#cluster.patch(`${CRDS}/${next.metadata.name}`, next),
  ): Promise<void> {
    const [marker, [version]] = [`update${++this.#updates}`, crd.spec.versions];
    version.schema.openAPIV3Schema.properties[marker] = { type: 'boolean' };
    await write({ ...crd, spec: { preserveUnknownFields: false, ...crd.spec } });
    const probe = resourceOf(this.#plural, 'probe', { [marker]: 1 }, version.name);
    await answered(422, () => this.#cluster.request('POST', `${this.#urlFor(probe)}?${DRY_RUN}`, probe));
  }

  /** Today's API cannot turn `preserveUnknownFields` on, so the CRD is stored as the v1beta1 API left it. */
  async #putInEtcd(crd: any): Promise<void> {
    const live = await this.#cluster.get(`${CRDS}/${crd.metadata.name}`);
    const stored = {
      ...live,
      metadata: { ...live.metadata, resourceVersion: undefined },
      spec: { ...live.spec, ...crd.spec },
    };
    const [key, value] = [
      `/registry/apiextensions.k8s.io/customresourcedefinitions/${crd.metadata.name}`,
      stringifyJson(stored),
    ].map((text) => Buffer.from(text).toString('base64'));
    const reply = await fetch(`${this.#cluster.etcd}/v3/kv/put`, {
      method: 'POST',
      body: JSON.stringify({ key, value }),
    });
    assert(reply.ok, await reply.text());
  }
}

const PRESERVING = { 'x-kubernetes-preserve-unknown-fields': true };
const SHORT_NAMES = { metadata: { type: 'object', properties: { name: { type: 'string', maxLength: 12 } } } };
