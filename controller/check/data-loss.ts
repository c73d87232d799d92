import { compareCrds } from '../../core/crd/changes.ts';
import type { DataCheck } from '../../core/crd/data-check.ts';
import { converts, crdView } from '../../core/crd/definition.ts';
import { storageVersionOf, strandedVersions } from '../../core/crd/storage.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { counted, summarize, unique } from '../../core/lists.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';

const EXAMPLES = 3;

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

/** Reads the stored resources page by page, and says which of them the change would harm. */
async function harms(client: Client, { kind, inspect }: DataCheck): Promise<string[]> {
  if (!kind) return ['it serves no version, so its resources cannot be checked'];
  const found = new Map<string, { count: number; examples: string[] }>();
  for await (const { items } of client.pages(kind)) {
    for (const item of items) {
      const { losses, refusals } = inspect(item);
      for (const text of [...losses, ...refusals]) {
        const { count = 0, examples = [] } = found.get(text) ?? {};
        found.set(text, { count: count + 1, examples: [...examples, qualifiedName(item.metadata)].slice(0, EXAMPLES) });
      }
    }
  }
  return [...found].map(([text, { count, examples }]) => {
    const names = `${examples.join(', ')}${count > EXAMPLES ? ', …' : ''}`;
    return `${text} in ${counted(count, 'stored resource')} (${names})`;
  });
}

/** What replacing the live CRD would do to the resources that are stored now. */
export async function dataLossRisk(
  client: Client,
  live: KubeObject,
  next: KubeObject,
  isAllowed: boolean,
): Promise<string | undefined> {
  const { name } = live.metadata;
  const impossible = impossibility(live, next);
  if (impossible) return `CRD ${name}: ${impossible}`;
  if (isAllowed) return undefined;

  const found: string[] = [];
  try {
    if (compareCrds(live, next).length === 0) return undefined;
    const { dataChecksOf } = await import('../../core/crd/data-check.ts');
    for (const check of dataChecksOf(live, next)) found.push(...(await harms(client, check)));
  } catch (error) {
    if (!(error instanceof ApiError) || isPassing(error)) throw error;
    found.push(`its stored resources cannot be read (${error.message})`);
  }
  const remedy = `Change the resources, or add "${name}" to spec.allowDataLoss (--allow-data-loss)`;
  return found.length > 0 ? `CRD ${name}: ${summarize(unique(found), 5, '; ')}. ${remedy}` : undefined;
}

/** An overloaded server says nothing about the resources, whereas a broken conversion does. */
function isPassing(error: ApiError): boolean {
  return (
    (error.code === 410 || error.code === 429 || error.code >= 500) && !/conversion|storage is/.test(error.message)
  );
}
