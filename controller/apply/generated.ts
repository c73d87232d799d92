import { entriesOf } from '../../core/json/json.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { managedFieldsOf } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { secretValue, secretView } from '../../core/kube/secrets.ts';
import { keysIn } from '../../core/kube/values.ts';
import { GENERATED_MANAGER } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { recipeOf } from '../../core/payload/recipe.ts';
import type { Client } from '../kube/client.ts';
import type { StepOf } from '../model/step.ts';
import { IF_ABSENT } from '../state/inventory.ts';
import { makeKeys, valuesIn } from './made-up-values.ts';

function dataOf(secret: KubeObject | undefined): Map<string, Buffer> {
  return new Map(entriesOf(secretView(secret).data).map(([key]) => [key, secretValue(secret, key)]));
}

/** Reads the Secret afresh and writes under a precondition, so a value that exists is never made a second time. */
export async function generateValues(
  client: Client,
  { ref, change, origins }: StepOf<'generateValues'>,
): Promise<void> {
  const { entry, payload } = change.desired;
  const manifest = objectOf(entry, payload);
  const [live, recipe] = [await client.get(ref), recipeOf(manifest)];
  const copied = await Promise.all(
    origins.map(async (origin) => valuesIn(recipeOf(objectOf(origin, payload)), dataOf(await client.get(origin)))),
  );
  const stored = dataOf(live);
  const isCopy = origins.some(({ name }) => name === ref.name);
  const made = makeKeys(
    isCopy ? undefined : ref.name,
    recipe,
    stored,
    new Map(copied.flatMap((values) => [...values])),
  );

  // An apply removes the keys of its manager that it leaves out.
  const earlier = live ? managedFieldsOf(live).filter(({ manager }) => manager === GENERATED_MANAGER) : [];
  const keys = new Set([...Object.keys(recipe.keys), ...earlier.flatMap(({ fieldsV1 }) => keysIn(fieldsV1))]);
  const data = [...stored, ...made].filter(([key]) => keys.has(key));
  const secret = {
    ...SECRET,
    metadata: {
      name: ref.name,
      namespace: ref.namespace,
      resourceVersion: metadataOf(live).resourceVersion ?? IF_ABSENT,
    },
    type: (live ?? manifest)['type'],
    data: Object.fromEntries(data.map(([key, value]) => [key, value.toString('base64')])),
  };
  await client.apply(ref, secret, { manager: GENERATED_MANAGER, metadataOnly: true });
}
