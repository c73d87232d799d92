import { compareCrds } from '../../core/crd/changes.ts';
import type { DataCheck } from '../../core/crd/data-check.ts';
import { converts, crdView } from '../../core/crd/definition.ts';
import { storageVersionOf, strandedVersions } from '../../core/crd/storage.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { counted, mapLimited, summarize, unique } from '../../core/lists.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';

const EXAMPLES = 3;
const FIRST_PAGE = 16;

function impossibility(live: KubeObject, next: KubeObject): string | undefined {
  const [was, now] = [crdView(live).spec, crdView(next).spec];
  const changed = was.scope === now.scope ? was.names.kind !== now.names.kind && 'kind' : 'scope';
  if (changed)
    return `its ${changed} cannot change. Back up its resources and delete the CRD, which bindata never does`;
  const storage = storageVersionOf(next);
  const isKnown = versionsOf(live).some((version) => version.name === storage);
  if (isKnown || !converts(live) || strandedVersions(live, next).length === 0) return undefined;
  return `the running conversion webhook does not know ${storage}. Install a release that has both versions first`;
}

/** What replacing the live CRD would do to the resources that are stored now. */
export type DataFindings = { readonly risk?: string; readonly undecided?: string };

type Tally = Map<string, { readonly count: number; readonly examples: readonly string[] }>;

function count(tally: Tally, texts: readonly string[], resource: KubeObject): void {
  for (const text of texts) {
    const before = tally.get(text) ?? { count: 0, examples: [] };
    const examples = [...before.examples, qualifiedName(resource.metadata)].slice(0, EXAMPLES);
    tally.set(text, { count: before.count + 1, examples });
  }
}

function linesOf(tally: Tally): string[] {
  return [...tally].map(([text, found]) => {
    const names = `${found.examples.join(', ')}${found.count > EXAMPLES ? ', …' : ''}`;
    return `${text} in ${counted(found.count, 'stored resource')} (${names})`;
  });
}

/** Reads the stored resources page by page. Nothing is known of their size yet, so the first page is short. */
async function scan(client: Client, { kind, inspect }: DataCheck): Promise<{ harms: string[]; doubts: string[] }> {
  if (!kind) return { harms: ['it serves no version, so its resources cannot be checked'], doubts: [] };
  const [harms, doubts]: [Tally, Tally] = [new Map(), new Map()];
  try {
    for await (const { items } of client.pages({ ...kind, isInconsistent: true }, FIRST_PAGE)) {
      for (const item of items) {
        const { losses, refusals, undecided } = inspect(item);
        count(harms, [...losses, ...refusals], item);
        count(doubts, undecided, item);
      }
    }
  } catch (error) {
    if (!(error instanceof ApiError) || isPassing(error)) throw error;
    return { harms: [`its stored resources cannot be read (${error.message})`], doubts: [] };
  }
  return { harms: linesOf(harms), doubts: linesOf(doubts) };
}

/** The libraries behind a check take time and memory, and most changes of a CRD need none. */
export async function dataChecksFor(live: KubeObject, next: KubeObject): Promise<DataCheck[]> {
  if (compareCrds(live, next).length === 0) return [];
  return (await import('../../core/crd/data-check.ts')).dataChecksOf(live, next);
}

export function describeRisk(crd: string, harms: readonly string[]): string {
  const remedy = `Change the resources, or add "${crd}" to spec.allowDataLoss (--allow-data-loss)`;
  return `CRD ${crd}: ${summarize(unique(harms), 5, '; ')}. ${remedy}`;
}

export async function checkData(
  client: Client,
  live: KubeObject,
  next: KubeObject,
  isAllowed: boolean,
): Promise<DataFindings> {
  const { name } = live.metadata;
  const impossible = impossibility(live, next);
  if (impossible) return { risk: `CRD ${name}: ${impossible}` };
  const scans = await mapLimited(isAllowed ? [] : await dataChecksFor(live, next), 1, (check) => scan(client, check));
  const [harms, doubts] = [scans.flatMap((it) => it.harms), unique(scans.flatMap((it) => it.doubts))];
  return {
    risk: harms.length > 0 ? describeRisk(name, harms) : undefined,
    undecided: doubts.length > 0 ? `CRD ${name}: ${summarize(doubts, 5, '; ')}` : undefined,
  };
}

/** An overloaded server says nothing about the resources, whereas a broken conversion does. */
function isPassing(error: ApiError): boolean {
  return (
    (error.code === 410 || error.code === 429 || error.code >= 500) && !/conversion|storage is/.test(error.message)
  );
}
