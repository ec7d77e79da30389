-- Argo CD's health check for NginxInstaller, NginxPreview, NginxBackup and NginxRestore. It provides `obj`.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return {status = "Progressing", message = "Waiting for the operator"}
end

local holding, reason, message = {}, "", ""
for _, condition in ipairs(status.conditions or {}) do
  if condition.status == "True" then
    holding[condition.type] = condition
  end
  if condition.type == "Ready" then
    reason, message = condition.reason, condition.message
  end
end

if holding.Suspended or reason == "AwaitingPromotion" then
  return {status = "Suspended", message = message}
elseif holding.Stalled then
  return {status = "Degraded", message = message}
elseif holding.Ready then
  -- The site serves, so a shortfall around it is told but fails no sync.
  return {status = "Healthy", message = (holding.Degraded or holding.Ready).message}
end
return {status = "Progressing", message = message}
