import { isObject, withValue, type Json, type JsonObject } from '../../core/json/json.ts';
import { isKubeObject, type KubeObject } from '../../core/kube/object.ts';
import { allContainers, podOf } from '../../core/kube/pods.ts';
import { hasDirectives, strategicMerge } from '../../core/kube/strategic-merge.ts';
import { summarize } from '../../core/lists.ts';
import { InputError, type Place } from '../../core/problems.ts';
import type { Patch } from '../../core/generated/config.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { mapEvery } from '../../core/every.ts';
import { describeObject, mapObjects, type Transform } from '../model/manifest.ts';
import { matches } from './exclude.ts';
import { jsonPatch, mergePatch, PatchError } from '../../core/json/patch.ts';

const USE_STRATEGIC = 'A merge patch replaces a list as a whole. To merge its items, give the patch "type: strategic".';

export const patches: Transform = (manifests, { settings, placeOf, matched }) => {
  let current = manifests;
  mapEvery(settings.patches ?? [], ({ target, type, patch }, index) => {
    const place = (): Place => placeOf('patches', index);
    const body = bodyOf(patch, place);
    current = mapObjects(current, (object) => {
      if (!matches(target, object)) return object;
      matched('patches', index);
      try {
        return patched(object, body, type);
      } catch (error) {
        if (!(error instanceof PatchError)) throw error;
        const message = `the patch does not fit ${describeObject(object)}: ${error.message}`;
        throw new InputError({ ...place(), message, remedy: error.remedy });
      }
    });
  });
  return current;
};

function bodyOf(patch: Patch['patch'], place: () => Place): Json {
  if (typeof patch !== 'string') return patch;
  const [document, extra] = parseYaml(patch, `${place().file}:${place().line}, in the text of the patch`);
  if (document && !extra && typeof document.value === 'object') return document.value;
  const remedy = 'Write one list (a JSON patch) or one mapping (a merge patch) in place.';
  throw new InputError({ ...place(), message: 'the text of the patch is not a patch', remedy });
}

/** Kustomize asks for a kind and a name in the patch, and ignores them beside a target. People write any name there. */
function withoutIdentity(patch: JsonObject): JsonObject {
  const paths = 'kind' in patch ? [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']] : [];
  return paths.reduce((rest, path) => withValue(rest, path, undefined), patch);
}

function applied(object: KubeObject, body: Json, type: Patch['type']): Json {
  if (Array.isArray(body)) return jsonPatch(object, body);
  if (type === 'strategic' && isObject(body)) return strategicMerge(object, withoutIdentity(body));
  if (hasDirectives(body)) throw new PatchError('it has a directive of strategic merge patch', USE_STRATEGIC);
  return mergePatch(object, body);
}

function patched(object: KubeObject, body: Json, type: Patch['type']): KubeObject {
  const result = applied(object, body, type);
  if (!isKubeObject(result))
    throw new PatchError('it leaves no apiVersion, kind or name', 'Use "exclude" to drop an object.');
  const hasImages = (candidate: KubeObject): boolean =>
    allContainers(podOf(candidate)).every(({ json }) => json['image']);
  if (!hasImages(object) || hasImages(result)) return result;
  const names = summarize(allContainers(podOf(object)).flatMap(({ name }) => name ?? []));
  const isMerge = type !== 'strategic' && !Array.isArray(body);
  const remedy = isMerge ? USE_STRATEGIC : `Give it one, or name a container that is there: ${names}.`;
  throw new PatchError('it leaves a container with no image', remedy);
}
