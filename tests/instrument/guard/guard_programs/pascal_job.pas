program Job;
var results: Text;
begin
  Assign(results, 'results');
  Rewrite(results);
  WriteLn(results, 'from Pascal');
  Close(results);
end.
