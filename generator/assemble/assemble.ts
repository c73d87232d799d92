import { sha256 } from '../../core/hash.ts';
import { compareText, stringifyJson } from '../../core/json/json.ts';
import { BINDINGS, ROLES } from '../../core/kube/kinds.ts';
import { identityOf, isKind, refOf } from '../../core/kube/object.ts';
import { formatOf, INDEX_FILE, sealIndex } from '../../core/payload/payload.ts';
import { PHASES } from '../../core/payload/phases.ts';
import type { Problem } from '../../core/problems.ts';
import type { IndexedObject, IndexedOperator, PayloadIndex } from '../../core/generated/index.ts';
import { protectionPolicy } from '../../core/install/protection.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import type { LoadedConfig } from '../../config/config.ts';
import { distinct, refuse } from '../../core/every.ts';
import { crdView } from '../../core/crd/definition.ts';
import { groupBy } from '../../core/lists.ts';
import { installFiles, installPaths } from './install/install.ts';
import { earlyMonitoring } from './install/monitoring.ts';
import { withOwnEndpoints } from './endpoints.ts';
import { imagesIn } from './images.ts';
import { KUSTOMIZATION_FILE, kustomizationOf } from './kustomization.ts';
import { fileNamer } from './layout.ts';
import { marked, waveOf } from '../transform/marks.ts';
import { handlingOf } from './handling.ts';
import { hookWaves, markedAsHook, withNeedsOfHooks } from './hooks.ts';
import { membersOf, type Member, type Part } from './members.ts';
import { phaseFinder } from './phases.ts';
import { readinessRules, unusedRules } from './readiness.ts';
import { retiredObjects } from './retire.ts';
import { review } from './review.ts';
import { isWaveEarly } from './waves.ts';

export type Assembly = {
  readonly index: PayloadIndex;
  /** Every file of the payload by its path, the index among them. */
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly warnings: readonly Problem[];
};

type Filed = { readonly entry: IndexedObject; readonly text: string };

/** Joins the operators into one payload, in memory. */
export function assemble(parts: readonly Part[], loaded: LoadedConfig): Assembly {
  const { name, version, controller, protect, replaceableKinds, upgradeFrom } = loaded.config;
  const members = withOwnEndpoints(withNeedsOfHooks(membersOf(parts, loaded)));
  const { errors, warnings } = review(members, parts);
  refuse(distinct(errors));

  const filed = fileAll([...members, ...protection(members, loaded)], parts, loaded);
  const contents = {
    name,
    version,
    namespace: loaded.namespace,
    controller: controller && { image: controller.image, base: controller.base, rbac: controller.rbac ?? 'managed' },
    // A controller that cannot grant itself permissions needs those to prune the policy, so there a no counts too.
    protect: controller?.rbac === 'preinstalled' ? protect : protect || undefined,
    replaceableKinds,
    readiness: readinessRules(loaded),
    upgradeFrom,
    retire: retiredObjects(members, loaded),
    stages: [...loaded.stages],
    operators: parts.map(indexedOperator),
    objects: filed.map(({ entry }) => entry),
    files: [KUSTOMIZATION_FILE, ...(controller ? installPaths(controller) : [])],
  };
  const index = sealIndex({ formatVersion: formatOf(contents), ...contents });
  const files = new Map(filed.map(({ entry, text }) => [entry.file, Buffer.from(text)]));
  files.set(INDEX_FILE, Buffer.from(`${stringifyJson(index, 2)}\n`));
  const install = controller ? installFiles({ index, files }, controller) : [];
  for (const [file, text] of install) files.set(file, Buffer.from(text));
  files.set(KUSTOMIZATION_FILE, Buffer.from(kustomizationOf({ index, files })));
  const ofConfig = [...unusedRules(members, loaded), ...earlyMonitoring(index, loaded)];
  return { index, files, warnings: distinct([...warnings, ...ofConfig]) };
}

function protection(members: readonly Member[], { config, namespace }: LoadedConfig): Member[] {
  if (!config.protect) return [];
  const objects = members.map(({ object }) => refOf(object));
  return protectionPolicy({ name: config.name, namespace, objects }).map((object) => ({ object, origin: {} }));
}

/** In the order of an install, so that `kubectl apply -k` needs no order of its own. */
function fileAll(members: readonly Member[], parts: readonly Part[], { config, stages }: LoadedConfig): Filed[] {
  const partsByName = new Map(parts.map((part) => [part.settings.name, part]));
  const phaseOf = phaseFinder(members);
  const [fileOf, hookWaveOf] = [fileNamer(), hookWaves(members)];
  const byStage = groupBy(members, ({ operator = '' }) => partsByName.get(operator)?.settings.stage);
  return members
    .map((member) => {
      const part = partsByName.get(member.operator ?? '');
      const phase = phaseOf(member);
      const stageIndex = stages.findIndex(({ name }) => name === part?.settings.stage);
      const isEarly =
        phase !== 'resources' && isWaveEarly(member.object, byStage.get(part?.settings.stage) ?? [], members);
      const wave = hookWaveOf(member, stageIndex) ?? waveOf(phase, stageIndex) - Number(isEarly);
      return { member, part, phase, wave, identity: identityOf(refOf(member.object)) };
    })
    .toSorted(
      (a, b) =>
        a.wave - b.wave || PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || compareText(a.identity, b.identity),
    )
    .map(({ member, part, phase, wave }) => {
      const { object, operator, sharedWith, crd } = member;
      const preinstalled = config.controller?.rbac === 'preinstalled' && isKind(object, ...ROLES, ...BINDINGS);
      // In install/, a later wave would wait for the Installation, which waits for these roles.
      const [content, ownWave] = preinstalled ? [object, undefined] : [markedAsHook(member, config), wave];
      const text = crd?.text ?? stringifyYaml(marked(content, config.name, ownWave, config));
      const entry: IndexedObject = {
        ...refOf(object),
        operator,
        sharedWith,
        phase,
        file: fileOf(member, part?.namespace, preinstalled),
        hash: crd?.hash ?? sha256(text),
        ...(crd && { defines: crdView(object).spec.names.kind, size: crd.size }),
        ...(preinstalled ? { preinstalled } : handlingOf(member, part, members)),
      };
      return { entry, text };
    });
}

function indexedOperator(part: Part): IndexedOperator {
  const { settings, namespace, format, version, source, requires, pinnedImages, unpinnedImages } = part;
  return {
    name: settings.name,
    stage: settings.stage,
    enabled: settings.enabled === false ? false : undefined,
    namespace,
    format,
    version,
    source,
    requires,
    images: imagesIn(part),
    pinnedImages,
    unpinnedImages,
  };
}
