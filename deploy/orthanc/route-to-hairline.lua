-- Sends each new radiograph to Hairline, and keeps it in Orthanc.
-- Hairline's results are OT and SR, so they are not sent back.
function OnStoredInstance(instanceId, tags, metadata, origin)
  if tags['Modality'] == 'CR' or tags['Modality'] == 'DX' then
    SendToModality(instanceId, 'hairline')
  end
end
